/** @file
 * Batches of small circuits: the GPU's program on the host, and on a GPU too where there is one.
 */
#include "support/batches.hpp"

#include <catch2/catch.hpp>

#include "devices.hpp"
#include "gpu/program/batch_encoder.hpp"
#include "gpu/program/batch_lanes.hpp"
#include "support/scoped_setting.hpp"

namespace quest::test {

namespace {

constexpr double unwritten = std::numeric_limits<double>::quiet_NaN();

/// Runs the lanes of one member in turn.
struct HostBlock {
    const gpu::BatchProgram& program;
    const gpu::BatchArrays& arrays;
    gpu::BatchAmplitude* shared;
    Index member;

    template <typename Body>
    void forEachLane(const Body& body) const {
        for (int lane = 0; lane < program.shape.lanesPerMember; lane++)
            body(gpu::BatchLane(program, arrays, shared, member, lane));
    }

    template <typename Body>
    void sumOverGroups(int place, const Body& body) const {
        for (int number = 0; number < program.shape.lanesPerMember; number++) {
            const gpu::BatchLane lane(program, arrays, shared, member, number);
            const gpu::LaneSums sums = body(lane);
            double* const totals = lane.sumsAt(place, number / program.shape.lanesPerGroup);
            if (number % program.shape.lanesPerGroup == 0) std::fill_n(totals, gpu::numLaneSums, 0);
            for (int k = 0; k < gpu::numLaneSums; k++) totals[k] += sums.values[k];
        }
    }
};

struct Results {
    std::vector<double> energies;
    std::vector<double> gradients;  ///< Empty unless they are wanted.

    Results(Index numMembers, std::size_t numGradients)
        : energies(numMembers, unwritten), gradients(numGradients, unwritten) {}
    bool operator==(const Results&) const = default;
};

gpu::EncodedBatch encoded(const BatchCircuit& circuit, bool wantsGradients) {
    std::optional<gpu::EncodedBatch> batch = gpu::encodeBatch(circuit, wantsGradients, hopper.maxSharedBytesPerBlock);
    if (!batch) throw std::length_error("The circuit does not fit in shared memory.");
    return *batch;
}

Results runOnHost(const BatchCircuit& circuit, const std::vector<double>& values, Index numMembers,
                  bool wantsGradients) {
    const gpu::EncodedBatch batch = encoded(circuit, wantsGradients);
    const gpu::BatchProgram program = batch.program([](const auto& table) { return table.data(); });
    Results results(numMembers, wantsGradients ? values.size() : 0);
    std::vector<double> workspace(numMembers * batch.shape.workspacePerMember(), unwritten);
    const gpu::BatchArrays arrays{numMembers, values.data(), workspace.data(), results.energies.data(),
                                  results.gradients.data()};
    for (Index member = 0; member < numMembers; member++) {
        std::vector<gpu::BatchAmplitude> shared(batch.shape.sharedAmpsPerMember, {unwritten, unwritten});
        const HostBlock block{program, arrays, shared.data(), member};
        if (wantsGradients)
            gpu::runMembers<true>(program, block);
        else
            gpu::runMembers<false>(program, block);
    }
    return results;
}

Results runOnGpu(const BatchCircuit& circuit, const std::vector<double>& values, Index numMembers,
                 bool wantsGradients) {
    const auto runner = gpu::makeBatchRunner(circuit, {.isMultithreaded = true, .wantsGradients = wantsGradients});
    REQUIRE(runner != nullptr);
    REQUIRE(runner->chunkSize() > 0);
    Results results(numMembers, wantsGradients ? values.size() : 0);
    runner->run({.numMembers = numMembers,
                 .values = values.data(),
                 .energies = results.energies.data(),
                 .gradients = wantsGradients ? results.gradients.data() : nullptr});
    return results;
}

using Run = Results (*)(const BatchCircuit&, const std::vector<double>&, Index, bool);

/// Compares the last member with the oracle.
void requireRight(Run run, const BatchCircuit& circuit, const std::vector<double>& values, Index numMembers) {
    const Index row = (numMembers - 1) * circuit.numVariables;
    const MemberResult expected = expectedMember(circuit, values.data() + row);
    const auto near = [](double value) { return Approx(value).epsilon(1e-12).margin(1e-12); };
    REQUIRE(run(circuit, values, numMembers, false).energies.back() == near(expected.energy));
    const Results results = run(circuit, values, numMembers, true);
    REQUIRE(results.energies.back() == near(expected.energy));
    for (int k = 0; k < circuit.numVariables; k++) REQUIRE(results.gradients[row + k] == near(expected.gradient[k]));
}

void checkRandomCircuits(Run run, const gpu::DeviceInfo& device, Index numMembers) {
    Random random(41);
    for (int numQubits = 1; numQubits <= 12; numQubits++)
        for (int trial = 0; trial < (numQubits <= 6 ? 8 : 1); trial++) {
            CAPTURE(numQubits, trial);
            const BatchCircuit circuit = randomBatchCircuit(random, numQubits, numQubits <= 9 ? 70 : 25);
            if (!gpu::encodeBatch(circuit, true, device.maxSharedBytesPerBlock)) continue;
            requireRight(run, circuit, randomBatchValues(random, circuit, numMembers), numMembers);
        }
}

void checkUnusualCircuits(Run run) {
    Random random(42);
    const BatchCircuit deep = randomBatchCircuit(random, 3, 1000);
    requireRight(run, deep, randomBatchValues(random, deep, 2), 2);

    BatchCircuit circuit;
    circuit.numQubits = 2;
    circuit.observables = {{{{0, 1}, 2}, {{2, 0}, 1}, {{}, 0.5}}};
    requireRight(run, circuit, {}, 3);

    // One run of gates is too long for a butterfly, and one variable is used only by a step that has no derivative.
    circuit.numVariables = 41;
    circuit.formulas = {{FormulaStep::Kind::sqrt, 40}};
    for (int k = 0; k < 40; k++) circuit.gates.push_back({true, {{1, static_cast<Mask>(k % 2)}, {}, k}, {}});
    std::vector<double> values = randomBatchValues(random, circuit, 2);
    values[40] = -1;
    values.back() = 0;
    requireRight(run, circuit, values, 2);
    for (const bool wantsGradients : {false, true})
        REQUIRE(std::isnan(run(circuit, values, 2, wantsGradients).energies[0]));

    // A typed matrix is only nearly unitary, and must be applied as it is.
    const Real half = 0.70710678;
    const std::vector<Complex> typed{half, 1e-7, half, 0, 0, half, 0, half, 0, half, 2e-7, -half, half, 0, -half, 0};
    circuit.gates.push_back({false, {}, Operation::dense({1, 0}, typed)});
    REQUIRE(run(circuit, values, 2, false).energies[1] ==
            Approx(expectedMember(circuit, &values[41]).energy).epsilon(0).margin(1e-13));
}

}  // namespace

TEST_CASE("a batch's program gives the oracle's energies and gradients") {
    checkRandomCircuits(runOnHost, hopper, 2);
    checkUnusualCircuits(runOnHost);
}

TEST_CASE("a batch's program has one butterfly for a run of gates on a qubit, and none for CX or swap") {
    BatchCircuit circuit;
    circuit.numQubits = 8;
    circuit.numVariables = 1;
    circuit.observables.resize(1);
    for (int layer = 0; layer < 3; layer++) {
        for (const Mask x : {1, 0})
            for (int q = 0; q < 8; q++) circuit.gates.push_back({true, {{x << q, bit(q)}, {}}, {}});
        for (int q = 1; q < 8; q++)
            circuit.gates.push_back({false, {}, Operation::dense({q}, {0, 1, 1, 0}, Controls::allOnes(bit(q - 1)))});
        circuit.gates.push_back({false, {}, Operation::swap(0, 5)});
    }
    REQUIRE(encoded(circuit, true).butterflies.size() == 24);
}

TEST_CASE("a batch is declined if a member does not fit in shared memory") {
    const auto mostQubits = [](const gpu::DeviceInfo& device, bool wantsGradients) {
        BatchCircuit circuit;
        circuit.numQubits = 40;
        circuit.observables.resize(1);
        while (!gpu::encodeBatch(circuit, wantsGradients, device.maxSharedBytesPerBlock)) circuit.numQubits--;
        return circuit.numQubits;
    };
    REQUIRE(mostQubits(hopper, false) == 13);
    REQUIRE(mostQubits(hopper, true) == 12);
    REQUIRE(mostQubits(instinct, false) == 11);
    REQUIRE(mostQubits(instinct, true) == 10);
}

TEST_CASE("a GPU gives a batch the oracle's energies and gradients", "[kernels][gpu]") {
    checkRandomCircuits(runOnGpu, gpu::device(), 19);
    checkUnusualCircuits(runOnGpu);
}

TEST_CASE("a member's results on a GPU do not depend on the blocks or on the other members", "[kernels][gpu]") {
    Random random(43);
    // The first case is long enough to be run in several pieces.
    for (const auto& [numQubits, numMembers] : {std::pair{3, 250'001}, {7, 37}, {10, 9}, {12, 5}, {13, 3}})
        for (const bool wantsGradients : {false, true}) {
            CAPTURE(numQubits, wantsGradients);
            const BatchCircuit circuit = randomBatchCircuit(random, numQubits, 30);
            if (!gpu::makeBatchRunner(circuit, {.wantsGradients = wantsGradients})) continue;
            const std::vector<double> values = randomBatchValues(random, circuit, numMembers);
            const Results all = runOnGpu(circuit, values, numMembers, wantsGradients);

            const std::vector<double> last(values.end() - circuit.numVariables, values.end());
            const Results alone = runOnGpu(circuit, last, 1, wantsGradients);
            REQUIRE(alone.energies[0] == all.energies.back());
            REQUIRE(std::equal(alone.gradients.rbegin(), alone.gradients.rend(), all.gradients.rbegin()));
            REQUIRE(alone.energies[0] == Approx(runOnHost(circuit, last, 1, false).energies[0]).margin(1e-12));

            for (const int numWarps : {1, 3, 1024 / gpu::device().warpSize}) {
                const ScopedSetting blockSize(Setting::gpuThreadsPerBlock, numWarps * gpu::device().warpSize);
                const ScopedSetting numBlocks(Setting::gpuMaxBlocks, numMembers > 100 ? 50 : 2);
                REQUIRE((runOnGpu(circuit, values, numMembers, wantsGradients) == all));
            }
        }
}

}  // namespace quest::test
