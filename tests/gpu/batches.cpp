/** @file
 * Batches of small circuits: the GPU's program on the host, and on a GPU too where there is one.
 */
#include "support/batches.hpp"

#include <catch2/catch.hpp>

#include "batch_emulator.hpp"
#include "devices.hpp"
#include "gpu/program/batch/encoder.hpp"
#include "support/scoped_setting.hpp"

namespace quest::test {

namespace {

constexpr double unwritten = std::numeric_limits<double>::quiet_NaN();

struct Results {
    std::vector<double> energies;
    std::vector<double> gradients;  ///< Empty unless they are wanted.
    std::vector<Index> faulty{};

    bool operator==(const Results&) const = default;
};

std::unique_ptr<BatchRunner> onHost(const BatchCircuit& circuit, const BatchSpec& spec) {
    return emulatedRunner(circuit, spec, hopper);
}

Results run(const MakeBatchRunner& makeRunner, const BatchCircuit& circuit, const std::vector<double>& values,
            Index numMembers, bool wantsGradients) {
    const auto runner = makeRunner(circuit, {.isMultithreaded = true, .wantsGradients = wantsGradients});
    REQUIRE(runner != nullptr);
    REQUIRE(runner->chunkSize() > 0);
    Results results{std::vector(numMembers, unwritten), std::vector(wantsGradients ? values.size() : 0, unwritten)};
    results.faulty = runner->run({.numMembers = numMembers,
                                  .values = values.data(),
                                  .energies = results.energies.data(),
                                  .gradients = wantsGradients ? results.gradients.data() : nullptr});
    return results;
}

/// Compares the last member with the oracle.
void requireRight(const MakeBatchRunner& makeRunner, const BatchCircuit& circuit, const std::vector<double>& values,
                  Index numMembers) {
    const Index row = (numMembers - 1) * circuit.numVariables;
    const MemberResult expected = expectedMember(circuit, values.data() + row);
    const auto near = [](double value) { return Approx(value).epsilon(1e-12).margin(1e-12); };
    REQUIRE(run(makeRunner, circuit, values, numMembers, false).energies.back() == near(expected.energy));
    const Results results = run(makeRunner, circuit, values, numMembers, true);
    REQUIRE(results.energies.back() == near(expected.energy));
    for (int k = 0; k < circuit.numVariables; k++) REQUIRE(results.gradients[row + k] == near(expected.gradient[k]));
}

void checkRandomCircuits(const MakeBatchRunner& makeRunner, Index numMembers) {
    Random random(41);
    for (int numQubits = 1; numQubits <= 13; numQubits++)
        for (int trial = 0; trial < (numQubits <= 8 ? 6 : numQubits <= 10 ? 2 : 1); trial++) {
            // Small tiles make members of seven qubits and more take several passes.
            std::optional<ScopedSetting> tile;
            if (trial % 2 == 1) tile.emplace(Setting::gpuTileQubits, numQubits <= 8 ? 6 : 7);
            const int numGates = trial >= 4 ? 3 : numQubits <= 9 ? 70 : 25;
            CAPTURE(numQubits, trial);
            const BatchCircuit circuit = randomBatchCircuit(random, numQubits, numGates);
            if (numQubits > 10) {
                requireRight(makeRunner, circuit, randomBatchValues(random, circuit, numMembers), numMembers);
                continue;
            }
            checkBatchResults(makeRunner, random, circuit, numMembers, trial / 2 == 1);
            if (numQubits <= 4)
                checkBatchResults(makeRunner, random, randomDensityBatchCircuit(random, numQubits, numGates / 2),
                                  numMembers, trial / 2 == 1);
        }
}

BatchCircuit ansatz(int numQubits, int numLayers) {
    BatchCircuit circuit;
    circuit.numQubits = numQubits;
    circuit.numVariables = 1;
    for (int layer = 0; layer < numLayers; layer++) {
        for (const Mask x : {1, 0})
            for (int q = 0; q < numQubits; q++) circuit.gates.push_back({true, {{x << q, bit(q)}, {}}, {}});
        for (int q = 1; q < numQubits; q++)
            circuit.gates.push_back({false, {}, Operation::dense({q}, {0, 1, 1, 0}, Controls::allOnes(bit(q - 1)))});
    }
    return circuit;
}

gpu::batch::Encoded encoded(const BatchCircuit& circuit, bool wantsGradients, const gpu::DeviceInfo& device = hopper) {
    std::optional<gpu::batch::Encoded> batch = gpu::batch::encode(circuit, {.wantsGradients = wantsGradients}, device);
    if (!batch) throw std::length_error("The circuit is too large for a batch.");
    return *batch;
}

void checkUnusualCircuits(const MakeBatchRunner& makeRunner) {
    Random random(42);
    const BatchCircuit deep = randomBatchCircuit(random, 3, 1000);
    requireRight(makeRunner, deep, randomBatchValues(random, deep, 2), 2);

    BatchCircuit circuit;
    circuit.numQubits = 2;
    circuit.observables = {{{{0, 1}, 2}, {{2, 0}, 1}, {{}, 0.5}}};
    requireRight(makeRunner, circuit, {}, 3);

    // One run of gates is too long for a butterfly, and one variable is used only by a step that has no derivative.
    circuit.numVariables = 41;
    circuit.formulas = {{FormulaStep::Kind::sqrt, 40}};
    for (int k = 0; k < 40; k++) circuit.gates.push_back({true, {{1, static_cast<Mask>(k % 2)}, {}, k}, {}});
    std::vector<double> values = randomBatchValues(random, circuit, 2);
    values[40] = -1;
    values.back() = 0;
    requireRight(makeRunner, circuit, values, 2);
    for (const bool wantsGradients : {false, true})
        REQUIRE(run(makeRunner, circuit, values, 2, wantsGradients).faulty == std::vector<Index>{0});

    // A typed matrix is only nearly unitary, and must be applied as it is.
    const Real half = 0.70710678;
    const std::vector<Complex> typed{half, 1e-7, half, 0, 0, half, 0, half, 0, half, 2e-7, -half, half, 0, -half, 0};
    circuit.gates.push_back({false, {}, Operation::dense({1, 0}, typed)});
    REQUIRE(run(makeRunner, circuit, values, 2, false).energies[1] ==
            Approx(expectedMember(circuit, &values[41]).energy).epsilon(0).margin(1e-13));
}

}  // namespace

TEST_CASE("a batch's program gives the oracle's results") {
    checkRandomCircuits(onHost, 2);
    checkUnusualCircuits(onHost);
}

TEST_CASE("a batch's program has one butterfly for a run of gates on a qubit, none for CX, and few passes") {
    REQUIRE(encoded(ansatz(8, 3), true).butterflies.size() == 24);
    const gpu::batch::Encoded wide = encoded(ansatz(20, 4), false);
    REQUIRE(wide.passes.size() <= 3);
    REQUIRE(wide.stages.size() <= 32);
}

TEST_CASE("a member holds only the basis states that its circuit can reach") {
    BatchCircuit circuit = ansatz(30, 1);
    circuit.gates.erase(circuit.gates.begin() + 2, circuit.gates.begin() + 30);
    REQUIRE(encoded(circuit, false).shape.numBits == 6);
    REQUIRE(!gpu::batch::encode(ansatz(30, 1), {}, hopper));
}

TEST_CASE("a member stays in shared memory if it fits, and its tiles fit otherwise") {
    const auto mostOnChip = [](const gpu::DeviceInfo& device, bool wantsGradients) {
        for (int numQubits = 24;; numQubits--) {
            const gpu::batch::Shape shape = encoded(ansatz(numQubits, 1), wantsGradients, device).shape;
            checkSharedMemory(device, shape.sharedBytes());
            if (!shape.isTiled()) return numQubits;
        }
    };
    REQUIRE(mostOnChip(hopper, false) == 13);
    REQUIRE(mostOnChip(hopper, true) == 12);
    REQUIRE(mostOnChip(instinct, false) == 11);
    REQUIRE(mostOnChip(instinct, true) == 10);
}

TEST_CASE("the lanes that shared memory serves together use different banks") {
    Random random(44);
    const auto batch = gpu::batch::encode(randomBatchCircuit(random, 14, 300), {.hasInitialStates = true}, hopper);
    for (const gpu::batch::Stage& stage : batch.value_or(gpu::batch::Encoded{}).stages) {
        Mask banks = 0;
        for (unsigned lane = 0; lane < 8; lane++) banks |= bit(static_cast<int>(stage.places.baseOf(lane) % 8));
        REQUIRE(banks == 0xFF);
    }
    REQUIRE(batch.has_value());
}

TEST_CASE("a GPU gives a batch the oracle's results", "[kernels][gpu]") {
    checkRandomCircuits(gpu::makeBatchRunner, 19);
    checkUnusualCircuits(gpu::makeBatchRunner);
}

TEST_CASE("a member's results on a GPU do not depend on the blocks or on the other members", "[kernels][gpu]") {
    Random random(43);
    // The first case is long enough to be run in several pieces.
    for (const auto& [numQubits, numMembers] : {std::pair{3, 250'001}, {7, 37}, {10, 9}, {12, 5}, {13, 3}, {15, 500}})
        for (const bool wantsGradients : {false, true}) {
            CAPTURE(numQubits, wantsGradients);
            const BatchCircuit circuit = randomBatchCircuit(random, numQubits, 30);
            const std::vector<double> values = randomBatchValues(random, circuit, numMembers);
            const Results all = run(gpu::makeBatchRunner, circuit, values, numMembers, wantsGradients);

            const std::vector<double> last(values.end() - circuit.numVariables, values.end());
            const Results alone = run(gpu::makeBatchRunner, circuit, last, 1, wantsGradients);
            REQUIRE(alone.energies[0] == all.energies.back());
            REQUIRE(std::equal(alone.gradients.rbegin(), alone.gradients.rend(), all.gradients.rbegin()));
            REQUIRE(alone.energies[0] == Approx(run(onHost, circuit, last, 1, false).energies[0]).margin(1e-12));

            for (const int numWarps : {1, 3, 1024 / gpu::device().warpSize}) {
                const ScopedSetting blockSize(Setting::gpuThreadsPerBlock, numWarps * gpu::device().warpSize);
                const ScopedSetting numBlocks(Setting::gpuMaxBlocks, numMembers > 100 ? 50 : 2);
                REQUIRE((run(gpu::makeBatchRunner, circuit, values, numMembers, wantsGradients) == all));
            }
        }
}

}  // namespace quest::test
