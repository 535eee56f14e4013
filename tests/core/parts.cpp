/** @file
 * States in parts, on devices that check how their work is ordered, and as models of large states.
 */
#include <catch2/catch.hpp>
#include <cstring>
#include <map>

#include "core/backend/backends.hpp"
#include "core/operations/gates.hpp"
#include "core/planner/engine.hpp"
#include "core/state/parts/store.hpp"
#include "support/matchers.hpp"
#include "support/operations.hpp"
#include "support/scoped_setting.hpp"
#include "support/stores.hpp"
#include "tuning/workloads.hpp"

namespace quest::test {

namespace {

constexpr std::size_t ampBytes = sizeof(std::complex<double>);
constexpr std::size_t gibibyte = std::size_t{1} << 30;

/// For each channel of each device, how many of its steps are known to have finished.
using Clock = std::map<int, Index>;

void catchUp(Clock& clock, const Clock& other) {
    for (const auto& [queue, count] : other) clock[queue] = std::max(clock[queue], count);
}

/// A real GPU may run two steps in either order unless one waits for the other. This finds the pairs that touch the
/// same memory without doing so, and kernels that touch memory which they cannot reach.
struct Referee {
    struct Step {
        int queue = 0;
        Index number = 0;
    };

    void touch(int queue, const void* address, std::size_t bytes) {
        Clock& clock = clocks[queue];
        catchUp(clock, host);
        const Step step{queue, ++clock[queue]};
        for (std::size_t offset = 0; offset < bytes; offset += ampBytes) {
            Step& last = latest[static_cast<const std::byte*>(address) + offset];
            numRaces += clock[last.queue] < last.number ? 1 : 0;
            last = step;
        }
    }

    [[nodiscard]] bool isIdle() {
        return std::ranges::all_of(latest,
                                   [&](const auto& use) { return host[use.second.queue] >= use.second.number; });
    }

    [[nodiscard]] int ownerOf(const void* address) const {
        return std::prev(owners.upper_bound(static_cast<const std::byte*>(address)))->second;
    }

    bool hasPeerAccess = true;
    std::map<int, Clock> clocks;
    Clock host;
    std::map<const std::byte*, Step> latest;
    std::map<const std::byte*, int> owners;  ///< The GPU of each block, by its start.
    int numDevices = 0;
    int numRaces = 0;
    int numOutOfReach = 0;
};

class CheckedDevice final : public PartDevice {
public:
    CheckedDevice(Referee& referee, std::unique_ptr<PartDevice> real, int ordinal)
        : referee_(referee), real_(std::move(real)), ordinal_(ordinal), number_(referee.numDevices++) {
        referee.owners[real_->memory()] = ordinal;
    }

    [[nodiscard]] std::byte* memory() const override { return real_->memory(); }

    std::unique_ptr<Store> view(Channel channel, const StoreSpec& spec, void* data) override {
        referee_.touch(queueOf(channel), data, ampBytes << spec.numBits);
        referee_.numOutOfReach += referee_.ownerOf(data) != ordinal_ ? 1 : 0;
        return real_->view(channel, spec, data);
    }

    void swap(const StoreSpec& part, void* own, void* other) override {
        referee_.touch(queueOf(Channel::swaps), other, ampBytes << part.numBits);
        referee_.numOutOfReach += !referee_.hasPeerAccess && referee_.ownerOf(other) != ordinal_ ? 1 : 0;
        PartDevice::swap(part, own, other);
    }

    void copy(Channel channel, void* destination, const void* source, std::size_t bytes) override {
        referee_.touch(queueOf(channel), source, bytes);
        referee_.touch(queueOf(channel), destination, bytes);
        real_->copy(channel, destination, source, bytes);
    }

    const void* borrow(const void* source, std::size_t /*bytes*/) override { return source; }
    Marker mark(Channel channel) override { return std::make_shared<Clock>(referee_.clocks[queueOf(channel)]); }

    void await(Channel channel, const Marker& marker) override {
        catchUp(referee_.clocks[queueOf(channel)], *static_cast<const Clock*>(marker.get()));
    }

    void finish(Channel channel) override { catchUp(referee_.host, referee_.clocks[queueOf(channel)]); }
    bool tryToReach(int /*ordinal*/) override { return referee_.hasPeerAccess; }

private:
    [[nodiscard]] int queueOf(Channel channel) const { return (number_ * numChannels) + static_cast<int>(channel); }

    Referee& referee_;
    std::unique_ptr<PartDevice> real_;
    int ordinal_;
    int number_;
};

parts::Layout layoutOf(int numBits, const std::vector<std::size_t>& bytes, bool isOneGpu = false) {
    std::vector<gpu::Room> rooms;
    rooms.reserve(bytes.size());
    for (const std::size_t room : bytes) rooms.push_back({isOneGpu ? 0 : static_cast<int>(rooms.size()), room});
    const std::optional<parts::Layout> layout = parts::planLayout(numBits, Precision::fp64, rooms, HUGE_VAL);
    REQUIRE(layout);
    return layout.value_or(parts::Layout{});
}

/// Runs gates from a basis state, wide matrices and reads, and compares them with the oracle.
void exercise(parts::PartedStore& store, Random& random) {
    const int numBits = store.spec().numBits;
    const oracle::Real tolerance = 50 * toleranceOf(Precision::fp64);
    const Index start = random.integer(0, (1 << numBits) - 1);
    oracle::Vector expected(store.numAmps());
    expected[start] = 1;
    Engine engine(store);
    store.kernels().fill(0, start, 1);
    engine.expectBasisState(start);
    for (int round = 0; round < 4; round++) {
        for (int k = 0; k < 12 * (round + 1); k++) {
            const Operation operation = randomOperation(random, numBits, lowBits(numBits), 1 + (2 * round));
            expected = afterOperation(operation, expected);
            engine.defer(operation);
        }
        engine.flush(round % 2 == 0 ? QubitOrder::any : QubitOrder::restored);
        const oracle::Vector stored = afterPermutation(engine.map(), expected);

        const Mask all = lowBits(numBits);
        const Mask kept = bit(0) | bit(numBits - 2);
        oracle::Vector weights(4);
        for (Mask index = 0; index < stored.size(); index++)
            weights[extractBits(index, kept)] += std::norm(stored[index]);
        const std::vector<Real> sums = store.kernels().sumPopulations({numBits, false, {}}, {all, 0}, kept);
        requireClose({sums.begin(), sums.end()}, weights, tolerance);

        for (const Mask x : {Mask{0}, bit(numBits - 1) | 1, all}) {
            const PauliMasks string{x, static_cast<Mask>(random.integer(0, static_cast<int>(all)))};
            const oracle::Vector product = afterOperation(Operation::pauli(string, 0, 1), stored);
            oracle::Complex overlap;
            for (Mask index = 0; index < stored.size(); index++) overlap += std::conj(stored[index]) * product[index];
            requireClose(oracle::Complex(store.kernels().expectPauliSum({{string}})), overlap, tolerance);
        }
        if (round > 0) requireClose(contentsOf(store), stored, tolerance);
    }
}

/// Each GPU's room in amplitudes, for a state of 2,048.
const std::vector<std::vector<std::size_t>> machines{
    {1024}, {1700}, {300}, {16}, {1024, 1024}, {512, 512, 512, 512}, {700, 700, 700}, {600, 500}, {1200, 40, 3}};

parts::Layout layoutOn(std::vector<std::size_t> amps, bool isOneGpu = false) {
    for (std::size_t& room : amps) room *= ampBytes;
    return layoutOf(11, amps, isOneGpu);
}

Traffic trafficOf(const std::string& workload, const parts::Layout& layout) {
    parts::PartedStore store({layout.numBits, Precision::fp64, Device::gpu}, layout);
    Engine engine(store);
    for (const Operation& operation : tuning::workloadOperations(workload, layout.numBits, 1)) engine.defer(operation);
    engine.flush(QubitOrder::any);
    return store.traffic();
}

}  // namespace

TEST_CASE("a state in parts is right, and orders all work that shares memory", "[parts]") {
    const auto machine = GENERATE(from_range(machines));
    Referee referee;
    referee.hasPeerAccess = GENERATE(true, false);
    CAPTURE(machine, referee.hasPeerAccess);
    if (machine.size() == 1 && !referee.hasPeerAccess) return;

    const StoreSpec spec{11, Precision::fp64};
    parts::Hardware hardware = parts::hardwareFor(spec);
    hardware.makeDevice = [&, makeReal = hardware.makeDevice](int ordinal, std::size_t bytes) {
        return std::make_unique<CheckedDevice>(referee, makeReal(ordinal, bytes), ordinal);
    };
    {
        parts::PartedStore store(spec, layoutOn(machine), hardware);
        Random random(machine[0]);
        exercise(store, random);
        store.apply(gates::phase(Complex(0, 1), {}));
        store.start();  // The pass is still running when the store is destroyed.
    }
    REQUIRE(referee.numRaces == 0);
    REQUIRE(referee.numOutOfReach == 0);
    REQUIRE(referee.isIdle());
}

TEST_CASE("a state in parts is right on a GPU", "[parts][gpu]") {
    const auto machine = GENERATE(from_range(machines));
    const bool isStaged = GENERATE(false, true);
    const ScopedSetting route(Setting::gpuExchange, isStaged ? static_cast<Index>(GpuExchange::staged) : automatic);
    CAPTURE(machine);
    const StoreSpec spec{11, Precision::fp64, Device::gpu};
    parts::PartedStore store(spec, layoutOn(machine, true), parts::hardwareFor(spec));
    Random random(machine[0]);
    exercise(store, random);
}

TEST_CASE("a layout keeps as much on the GPUs as fits, evenly, or is refused", "[parts]") {
    const parts::Layout streamed = layoutOf(33, {76 * gibibyte});
    CHECK(streamed.bytesOnGpus() == 76.0 * gibibyte);
    CHECK(streamed.bytesOnHost() == 52.0 * gibibyte);
    CHECK(streamed.numWindowBits == 30);

    const parts::Layout shared = layoutOf(35, std::vector(8, 76 * gibibyte));
    CHECK(shared.numOnHost == 0);
    CHECK(shared.numWindowBits == 32);
    for (const parts::Layout::Gpu& gpu : shared.gpus) CHECK(shared.bytesOf(gpu.numSlots) == 64.0 * gibibyte);

    const parts::Layout uneven = layoutOf(33, {8 * gibibyte, 76 * gibibyte, 76 * gibibyte});
    CHECK(uneven.gpus.back().ordinal == 0);
    CHECK(uneven.bytesOf(uneven.gpus.back().numSlots) == 8.0 * gibibyte);
    CHECK(uneven.bytesOf(uneven.gpus.front().numSlots) == 60.0 * gibibyte);

    CHECK_FALSE(parts::planLayout(33, Precision::fp64, {{0, 76 * gibibyte}}, 51.0 * gibibyte));
    CHECK_FALSE(parts::planLayout(33, Precision::fp64, {{0, 1024}}, HUGE_VAL));
    CHECK_FALSE(parts::planLayout(33, Precision::fp64, {}, HUGE_VAL));
}

TEST_CASE("each workload takes its pinned number of visits, which move little more than the host holds",
          "[parts][passes]") {
    const parts::Layout layout = layoutOf(31, {8 * gibibyte});
    for (const auto& [workload, pinned] :
         std::map<std::string, Index>{{"qft", 2}, {"grid", 3}, {"volume", 3}, {"qaoa", 3}}) {
        CAPTURE(workload);
        const Traffic traffic = trafficOf(workload, layout);
        CHECK(traffic.numVisits == pinned);
        // Only the first visit finds the wrong parts on the GPU.
        CHECK(traffic.bytesSent <= 2 * ((static_cast<double>(pinned) * layout.bytesOnHost()) + (4.0 * gibibyte)));
    }
}

TEST_CASE("GPUs that hold a whole state between them send each part at most once in a visit", "[parts][passes]") {
    const parts::Layout layout = layoutOf(32, std::vector(4, 16 * gibibyte));
    const Traffic traffic = trafficOf("volume", layout);
    CHECK(traffic.bytesSent > 0);
    CHECK(traffic.bytesSent <= static_cast<double>(traffic.numVisits) * layout.bytesOnGpus() * 3 / 4);
}

}  // namespace quest::test
