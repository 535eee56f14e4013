/** @file
 * The choice among a machine's GPUs, against a mock of the runtime.
 */
#include "core/backend/gpu_choice.hpp"

#include <catch2/catch.hpp>

#include "core/base/errors.hpp"

namespace quest::test {

namespace {

using Catch::Matchers::Contains;

constexpr std::size_t gibibyte = std::size_t{1} << 30;

const gpu::Status idle{"", "H100", 64 * gibibyte};
const gpu::Status nearlyFull{"", "H100", 1 << 20};
const gpu::Status held{"is held by another process", "H100", 0};
const gpu::Status display{"", "T400", 4 * gibibyte};

struct MockRuntime final : gpu::Runtime {
    explicit MockRuntime(std::vector<gpu::Status> all, int selected = 0) : gpus(std::move(all)), selection(selected) {}

    std::optional<std::string> whyNoneVisible() override {
        return gpus.empty() ? std::optional<std::string>("no device is visible") : std::nullopt;
    }
    int numVisible() override { return static_cast<int>(gpus.size()); }
    int current() override { return selection; }

    gpu::Status probe(int ordinal) override {
        probed.push_back(ordinal);
        return gpus.at(ordinal);
    }

    std::vector<gpu::Status> gpus;
    int selection;
    std::vector<int> probed;
};

std::vector<int> ordinalsOf(const std::vector<gpu::Room>& rooms) {
    std::vector<int> ordinals;
    ordinals.reserve(rooms.size());
    for (const gpu::Room& room : rooms) ordinals.push_back(room.ordinal);
    return ordinals;
}

}  // namespace

TEST_CASE("the home GPU is the program's own, or the first listed, and no other is started", "[gpu-choice]") {
    MockRuntime machine({idle, idle, idle, idle}, 2);
    CHECK(gpu::chooseHome(machine, {}).ordinal == 2);
    CHECK(gpu::chooseHome(machine, {3, 1}).ordinal == 3);
    CHECK(machine.probed == std::vector{2, 3});
}

TEST_CASE("a GPU that is full or held is passed over, and each reason is given if none is left", "[gpu-choice]") {
    MockRuntime machine({held, nearlyFull, idle});
    CHECK(gpu::chooseHome(machine, {}).ordinal == 2);
    CHECK(gpu::chooseHome(machine, {}).whyNone.empty());
    CHECK(gpu::chooseHome(machine, {0, 1}).whyNone ==
          "GPU 0 is held by another process; GPU 1 is full, with 1 MiB free");

    MockRuntime bare({});
    CHECK(gpu::chooseHome(bare, {5}).whyNone == "no device is visible");
}

TEST_CASE("a listed GPU that is not visible is refused", "[gpu-choice]") {
    MockRuntime machine({idle, idle});
    CHECK_THROWS_WITH(gpu::chooseHome(machine, {0, 2}), Contains("QUEST_GPUS lists GPU 2") && Contains("0 to 1"));
    CHECK_THROWS_AS(gpu::roomsForParts(machine, {2}, 0), InputError);
}

TEST_CASE("ranks take GPUs in turn, and never another rank's", "[gpu-choice]") {
    MockRuntime machine({idle, held, idle, idle}, 3);
    CHECK(gpu::chooseHome(machine, {}, 2).ordinal == 2);
    CHECK(gpu::chooseHome(machine, {}, 4).ordinal == 0);
    CHECK(gpu::chooseHome(machine, {3, 2}, 1).ordinal == 2);
    CHECK(gpu::chooseHome(machine, {}, 1).whyNone == "GPU 1 is held by another process");
    CHECK(machine.probed == std::vector{2, 0, 2, 1});
}

TEST_CASE("parts go to the usable GPUs of the home's model, and leave some of each free", "[gpu-choice]") {
    MockRuntime machine({display, idle, held, idle, nearlyFull});
    CHECK(ordinalsOf(gpu::roomsForParts(machine, {}, 3)) == std::vector{3, 1});
    CHECK(ordinalsOf(gpu::roomsForParts(machine, {1, 2}, 3)) == std::vector{1});
    CHECK(gpu::roomsForParts(machine, {1}, 1).at(0).bytes == 62 * gibibyte);
    CHECK(gpu::roomsForParts(machine, {1, 1}, 1).at(1).bytes == 31 * gibibyte);
    CHECK(gpu::roomsForParts(machine, {}, 0).at(0).bytes == 3 * gibibyte);
}

}  // namespace quest::test
