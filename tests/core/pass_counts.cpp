/** @file
 * Pins the number of memory passes that each workload takes at 30 qubits.
 *
 * Time is roughly proportional to passes, and plans are reproducible, so a slower plan shows here on any machine.
 */
#include <catch2/catch.hpp>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/backend/shard.hpp"
#include "core/planner/engine.hpp"
#include "gpu/program/flip_encoder.hpp"
#include "support/scoped_setting.hpp"
#include "tuning/workloads.hpp"

namespace quest::test {

namespace {

constexpr int numQubits = 30;

/// Has the tile of a real store, but no amplitudes, and counts the passes that it is asked for.
class CountingStore final : public Store {
public:
    explicit CountingStore(const StoreSpec& spec) : Store(spec), shape_(makeModelStore(spec)->tileShape()) {}

    [[nodiscard]] TileShape tileShape() const override { return shape_; }
    void apply(const Operation& /*operation*/) override { numPasses++; }
    void run(const Pass& /*pass*/) override { numPasses++; }
    void swapBits(const BitMap& /*pairs*/) override { numPasses++; }
    [[nodiscard]] bool takesFlips() const override { return spec().device == Device::gpu; }

    /// A GPU takes flips if the bits that they change fit its scratch. It gathers into that, and then copies back.
    bool tryFlips(const std::vector<Flip>& flips, Index /*numGates*/) override {
        const std::vector<gpu::FlipStep> steps = gpu::encodeFlips(flips, numQubits);
        const Mask changed = gpu::sampleChangedBits(
            gpu::makeFlipProgram(steps.data(), std::ssize(steps), numQubits, lowBits(numQubits), numQubits));
        if (countBits(changed | lowBits(shape_.numLowBits)) > gpu::numSpanBits(numQubits, shape_)) return false;
        numPasses += 2;
        return true;
    }

    [[nodiscard]] void* data() const override { return nullptr; }
    void upload(Index /*start*/, Index /*count*/, const void* /*source*/) override { FAIL("planning moves no data"); }
    void download(Index /*start*/, Index /*count*/, void* /*destination*/) override { FAIL("planning moves no data"); }
    void wait() override {}
    [[nodiscard]] StateKernels& kernels() override { throw std::logic_error("planning runs no other kernel"); }

    int numPasses = 0;

private:
    TileShape shape_;
};

/// The engine is told nothing about the initial state, so every pass covers all of it, as from a dense start.
void checkPasses(const std::vector<Operation>& operations, Device device, Precision precision, int pinned) {
    CountingStore store({numQubits, precision, device});
    Engine engine(store);
    for (const Operation& operation : operations) engine.defer(operation);
    engine.flush(QubitOrder::restored);

    INFO("On the " << (device == Device::gpu ? "GPU" : "CPU") << " in "
                   << (precision == Precision::fp32 ? "single" : "double") << " precision");
    INFO((store.numPasses < pinned ? "The plan is better than before. Lower the pin in this file, to keep the gain."
                                   : "The plan is slower than before."));
    CHECK(store.numPasses == pinned);
}

}  // namespace

TEST_CASE("each workload takes its pinned number of passes at 30 qubits", "[passes]") {
    struct Pins {
        int gpuDouble, gpuSingle, cpuDouble;
    };
    // clang-format off
    const std::map<std::string, Pins> pins{
        {"qft",        { 4,  4,  4}},
        {"grid",       {11, 10,  8}},
        {"volume",     {12, 11,  8}},
        {"qaoa",       { 8,  7,  6}},
        {"heisenberg", {10,  9,  6}},
        {"ansatz",     { 8,  7,  5}},
        {"adder",      { 2,  2, 14}},
    };
    // clang-format on
    REQUIRE(tuning::workloadNames().size() == pins.size());

    // The CPU's automatic tile depends on the machine's caches.
    const ScopedSetting cpuTile(Setting::cpuTileQubits, 15);
    const ScopedSetting gpuTile(Setting::gpuTileQubits, automatic);
    for (const auto& [workload, pinned] : pins) {
        CAPTURE(workload);
        const std::vector<Operation> operations = tuning::workloadOperations(workload, numQubits, 1);
        checkPasses(operations, Device::gpu, Precision::fp64, pinned.gpuDouble);
        checkPasses(operations, Device::gpu, Precision::fp32, pinned.gpuSingle);
        checkPasses(operations, Device::cpu, Precision::fp64, pinned.cpuDouble);
    }
}

}  // namespace quest::test
