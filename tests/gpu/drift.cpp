/** @file
 * On a GPU with fast double precision, a register of floats must not lose or gain norm steadily over a long circuit.
 */
#include <catch2/catch.hpp>

#include "core/operations/gates.hpp"
#include "emulator.hpp"
#include "support/random.hpp"
#include "support/scoped_setting.hpp"
#include "support/stores.hpp"

namespace quest::test {

namespace {

constexpr int numBits = 11;
constexpr int numTileBits = 10;
const StoreSpec spec{numBits, Precision::fp32, Device::gpu};

/// Rounding to nearest moves the norm by about 3e-9 a stage, in either direction, and so by 2e-7 in the longest
/// run here. A bias, as from matrices of floats or from sums rounded toward zero, adds 4e-9 to 2e-7 in every stage.
constexpr double maxDrift = 1e-6;
constexpr int numPassesOnGpu = 500;
constexpr int numEmulatedPasses = 50;

Operation cnot(int control, int target) {
    return gates::pauliString({bit(target), 0}, Controls::allOnes(bit(control)));
}

/// Three layers, in which `gatesOn` gives the gates for each qubit of the tile and its next neighbour.
template <typename GatesOn>
Pass layersOf(const GatesOn& gatesOn) {
    Pass pass{lowBits(numTileBits), {}, {}};
    for (int k = 0; k < 3 * numTileBits; k++)
        for (Operation& gate : gatesOn(k % numTileBits, (k + 1) % numTileBits))
            pass.operations.push_back(std::move(gate));
    return pass;
}

Pass rotations(Random& random, double maxAngle) {
    return layersOf([&](int qubit, int next) {
        const auto angle = static_cast<Real>(random.real(0, maxAngle));
        return std::vector{gates::pauliRotation({bit(qubit), 0}, angle),
                           gates::pauliRotation({0, bit(qubit) | bit(next)}, 2 * angle)};
    });
}

Pass fourierTransform() {
    Pass pass{lowBits(numTileBits), {}, {}};
    for (int target = numTileBits - 1; target >= 0; target--) {
        for (int other = target + 1; other < numBits; other++) {
            const auto angle = static_cast<Real>(std::ldexp(oracle::pi, target - other));
            pass.operations.push_back(
                gates::phase(std::polar(Real{1}, angle), Controls::allOnes(bit(other) | bit(target))));
        }
        pass.operations.push_back(gates::hadamard(target));
    }
    return pass;
}

void checkNorm(const oracle::Vector& amps) { CHECK(std::abs(std::pow(oracle::length(amps), 2) - 1) < maxDrift); }

void checkNormOnGpu(const oracle::Vector& start, int numRepeats, const std::function<void(Store&)>& change) {
    const auto store = gpu::makeStore(spec);
    setContents(*store, start);
    for (int k = 0; k < numRepeats; k++) change(*store);
    checkNorm(contentsOf(*store));
}

void checkKeepsNorm(const Pass& pass) {
    const oracle::Vector start = Random(1).unitVector(powerOfTwo(numBits));
    // A register this small gets register stages unless tensor stages are forced.
    for (const bool usesTensorCores : {false, true}) {
        CAPTURE(usesTensorCores);
        const ScopedSetting stages(Setting::gpuStages,
                                   usesTensorCores ? static_cast<std::int64_t>(GpuStages::tensor) : automatic);
        const gpu::CompiledPass compiled = gpu::compile(pass, spec, hopper);
        REQUIRE(std::holds_alternative<gpu::TensorPass>(compiled) == usesTensorCores);
        oracle::Vector emulated = start;
        for (int k = 0; k < numEmulatedPasses; k++) emulated = emulate(compiled, spec.precision, emulated).amps;
        checkNorm(emulated);
        if (!gpu::whyUnavailable() && gpu::device().hasDoubleTensorCores)
            checkNormOnGpu(start, numPassesOnGpu, [&](Store& store) { store.run(pass); });
    }
}

}  // namespace

TEST_CASE("fused gates keep the norm in single precision", "[drift]") {
    Random random(2);
    SECTION("rotations") { checkKeepsNorm(rotations(random, 3)); }
    SECTION("small rotations") { checkKeepsNorm(rotations(random, 1e-2)); }
    SECTION("rotations whose cosine is 1 as a float") { checkKeepsNorm(rotations(random, 2e-4)); }
    SECTION("Clifford gates") {
        checkKeepsNorm(layersOf([](int qubit, int next) {
            return std::vector{gates::hadamard(qubit), gates::phase({0, 1}, Controls::allOnes(bit(qubit))),
                               cnot(qubit, next)};
        }));
    }
    SECTION("Hadamards") {
        checkKeepsNorm(layersOf([](int qubit, int next) {
            return std::vector{gates::hadamard(qubit), gates::phase(-1, Controls::allOnes(bit(qubit) | bit(next)))};
        }));
    }
    SECTION("quarter turns") {
        checkKeepsNorm(layersOf([](int qubit, int next) {
            const auto angle = static_cast<Real>(oracle::pi / 2);
            return std::vector{gates::pauliRotation({bit(qubit), 0}, angle),
                               gates::pauliRotation({0, bit(qubit) | bit(next)}, angle)};
        }));
    }
    SECTION("permutations") {
        checkKeepsNorm(layersOf([](int qubit, int next) { return std::vector{cnot(qubit, next)}; }));
    }
    SECTION("leading phases") {
        const Pass pass = fourierTransform();
        const ScopedSetting forced(Setting::gpuStages, static_cast<std::int64_t>(GpuStages::tensor));
        const gpu::CompiledPass compiled = gpu::compile(pass, {numBits, Precision::fp32, Device::gpu}, hopper);
        REQUIRE_FALSE(std::get<gpu::TensorPass>(compiled).phaseRows.empty());
        checkKeepsNorm(pass);
    }
}

TEST_CASE("gates applied one at a time keep the norm in single precision", "[drift][gpu][tensor-cores]") {
    const Pass pass = fourierTransform();
    checkNormOnGpu(Random(3).unitVector(powerOfTwo(numBits)), 50, [&](Store& store) {
        for (const Operation& operation : pass.operations) store.apply(operation);
    });
}

}  // namespace quest::test
