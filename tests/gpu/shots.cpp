/** @file
 * Batches of shots: the GPU's program on the host, and on a GPU too where there is one.
 */
#include <catch2/catch.hpp>
#include <numeric>

#include "batch_emulator.hpp"
#include "core/operations/gates.hpp"
#include "core/operations/small_matrices.hpp"
#include "devices.hpp"
#include "support/batches.hpp"
#include "support/scoped_setting.hpp"
#include "support/shot_runner.hpp"

namespace quest::test {

namespace {

/// The tables of forks are exact only to the precision of Real.
constexpr double tolerance = 1e-10;

ForkBranches forkOf(const std::vector<Matrix>& operators, std::vector<double> minProbabilities) {
    ForkBranches fork{std::move(minProbabilities), {}, {}};
    const double rest = 1 - std::reduce(fork.minProbabilities.begin(), fork.minProbabilities.end());
    fork.minProbabilities.push_back(rest < 1e-12 ? 0 : rest);
    for (const Matrix& kraus : operators) {
        fork.operators.push_back(operationOf(kraus));
        if (fork.minProbabilities.back() > 0) fork.effects.push_back(pauliTermsOf(product(adjoint(kraus), kraus)));
    }
    return fork;
}

ForkBranches randomKrausFork(Random& random, int width) {
    constexpr double idle = 0.8;
    const Index size = powerOfTwo(width);
    std::vector<Matrix> operators{scaled(identityMatrix(size), std::sqrt(idle))};
    for (const oracle::Matrix& rows : random.krausOperators(size, 3)) {
        Matrix matrix;
        for (const oracle::Vector& row : rows) matrix.insert(matrix.end(), row.begin(), row.end());
        operators.push_back(scaled(matrix, std::sqrt(1 - idle)));
    }
    return forkOf(operators, {idle, 0, 0, 0});
}

/// The strings are matrices if there are two qubits, as in a noise model.
ForkBranches pauliFork(Random& random, int width) {
    ForkBranches fork;
    for (const double probability : {0.7, 0.1, 0.1, 0.1}) {
        const auto mask = [&] { return Mask(probability > 0.5 ? 0 : random.integer(0, (1 << width) - 1)); };
        const Operation string = Operation::pauli({mask(), mask()}, 0, std::sqrt(probability));
        fork.operators.push_back(width == 2 ? operationOf(matrixOf(string, 2)) : string);
        fork.minProbabilities.push_back(probability);
    }
    fork.minProbabilities.push_back(0);
    return fork;
}

ShotCircuit randomShotCircuit(Random& random, int numQubits, int numGates) {
    const Real kept = std::sqrt(0.9);
    const Operation coin = gates::phase(std::sqrt(0.5), {});
    ShotCircuit circuit;
    circuit.numQubits = numQubits;
    circuit.forks = {forkOf({{1, 0, 0, 0}, {0, 0, 0, 1}}, {0, 0}),
                     forkOf({{1, 0, 0, 0}, {0, 1, 0, 0}}, {0, 0}),
                     forkOf({{1, 0, 0, kept}, {0, std::sqrt(1 - kept * kept), 0, 0}}, {0.9, 0}),
                     randomKrausFork(random, 1),
                     {{0.5, 0.5, 0}, {coin, coin}, {}},
                     pauliFork(random, 1),
                     pauliFork(random, 2),
                     randomKrausFork(random, 2),
                     pauliFork(random, 3)};
    const std::vector<int> widths{1, 1, 1, 1, 0, 1, 2, 2, 3};
    const auto earlierDecision = [&] { return random.integer(0, circuit.numDecisions - 1); };
    const auto condition = [&] {
        return circuit.numDecisions > 0 && random.integer(0, 4) == 0 ? earlierDecision() : -1;
    };

    const BatchCircuit gates = randomBatchCircuit(random, numQubits, numGates);
    for (const auto& [isVariable, rotation, fixed] : gates.gates) {
        const auto angle = static_cast<Real>(random.real(-3, 3));
        circuit.steps.push_back(
            {.condition = condition(),
             .gate = isVariable ? gates::pauliRotation(rotation.string, angle, rotation.controls) : fixed});
        const int choice = random.integer(0, 14);
        if (choice < std::ssize(widths) && widths[choice] <= numQubits) {
            const oracle::Qubits qubits = random.qubits(widths[choice], numQubits);
            circuit.steps.push_back({ShotStep::Kind::fork, condition(), {}, choice, {qubits.begin(), qubits.end()}});
            circuit.numDecisions++;
        } else if (choice == 14 && circuit.numDecisions > 0) {
            circuit.steps.push_back({.kind = ShotStep::Kind::logic,
                                     .logic = static_cast<Logic>(random.integer(0, 3)),
                                     .first = earlierDecision(),
                                     .second = earlierDecision()});
            circuit.numDecisions++;
        }
    }
    if (random.integer(0, 1) == 0) circuit.observable = gates.observables.front();
    return circuit;
}

ShotMembers freshMembers(const ShotCircuit& circuit, int count, std::uint64_t seed) {
    ShotMembers members{seed, {}, std::vector<int>(count), {}, std::vector<ShotDecision>(count * circuit.numDecisions)};
    for (int k = 0; k < count; k++) {
        members.groups.push_back({100 * k, k % 3 == 1 ? 1 : 1 + (k * 29 % 40)});
        members.sampleKeys.push_back(seed + k);
    }
    return members;
}

std::vector<int> bitsOf(const ShotMembers& members) {
    std::vector<int> bits;
    bits.reserve(members.decisions.size());
    for (const ShotDecision decision : members.decisions) bits.push_back(decision.bits);
    return bits;
}

/// Only the ratios of a read's weights are defined, so each is divided by their total.
std::vector<double> sharesOf(const ShotCircuit& circuit, const ShotMembers& members, const ShotResults& results) {
    std::vector<double> shares;
    for (std::size_t k = 0; k < members.groups.size(); k++) {
        if (members.groups[k].count == 1) continue;
        auto weights = results.weights.begin() + results.weightStarts[k];
        int number = -1;
        for (const ShotStep& step : circuit.steps) {
            if (step.kind == ShotStep::Kind::gate || ++number < members.numGiven[k]) continue;
            if (!members.decisions[(k * circuit.numDecisions) + number].wasRead()) continue;
            const auto end = weights + std::ssize(circuit.forks[step.branches].operators);
            for (const double total = std::reduce(weights, end); weights != end; ++weights)
                shares.push_back(*weights / total);
        }
    }
    return shares;
}

/// Returns the members with their decisions.
ShotMembers requireRight(ShotRunner& runner, const ShotCircuit& circuit, ShotMembers members) {
    ShotMembers expectedMembers = members;
    ShotResults expected;
    ShotResults found;
    makeOracleShotRunner(circuit)->run(expectedMembers, expected);
    runner.run(members, found);
    const double margin = std::max<double>(tolerance, 1e3 * std::numeric_limits<Real>::epsilon());
    REQUIRE(bitsOf(members) == bitsOf(expectedMembers));
    REQUIRE(found.samples == expected.samples);
    REQUIRE_THAT(found.expectations, Catch::Approx(expected.expectations).margin(margin).epsilon(0));
    REQUIRE_THAT(sharesOf(circuit, members, found),
                 Catch::Approx(sharesOf(circuit, members, expected)).margin(margin).epsilon(0));
    return members;
}

template <typename MakeRunner>
void checkRandomCircuits(const MakeRunner& makeRunner) {
    Random random(51);
    for (const auto& [numQubits, numTileQubits] :
         {std::pair{1, 13}, {2, 13}, {3, 13}, {6, 13}, {7, 13}, {7, 6}, {8, 6}, {9, 7}, {10, 13}, {11, 9}})
        for (int trial = 0; trial < (numQubits <= 8 ? 4 : 1); trial++) {
            CAPTURE(numQubits, numTileQubits, trial);
            const ScopedSetting tile(Setting::gpuTileQubits, numTileQubits);
            const ShotCircuit circuit = randomShotCircuit(random, numQubits,
                                                          trial == 3       ? 6
                                                          : numQubits <= 3 ? 200
                                                                           : 50);
            const std::unique_ptr<ShotRunner> runner = makeRunner(circuit);
            REQUIRE(runner != nullptr);
            const int count = numQubits <= 7 ? 19 : 4;
            ShotMembers members = requireRight(*runner, circuit, freshMembers(circuit, count, trial));

            // Other shots follow each history for a while. Where it then read the state, some of them must too.
            members.seed++;
            for (int k = 0; k < count; k++) {
                const int numGiven = members.numGiven[k] = random.integer(0, circuit.numDecisions);
                for (int d = numGiven; d < circuit.numDecisions; d++)
                    members.decisions[(k * circuit.numDecisions) + d].bits &=
                        d == numGiven && k % 2 == 0 ? ShotDecision::wasReadFlag : 0;
            }
            requireRight(*runner, circuit, members);
        }
}

}  // namespace

TEST_CASE("a batch's program makes the oracle's decisions and draws its samples") {
    checkRandomCircuits([](const ShotCircuit& circuit) { return emulatedRunner(circuit, hopper); });
}

TEST_CASE("a shot that is given thousands of outcomes keeps its norm") {
    ShotCircuit circuit{1, 3000, {forkOf({{1, 0, 0, 0}, {0, 0, 0, 1}}, {0, 0})}, {}, {{{0, 1}, 1}}};
    for (int k = 0; k < circuit.numDecisions; k++) {
        circuit.steps.push_back({.gate = gates::pauliRotation({1, 0}, 1.5, {})});
        circuit.steps.push_back({.kind = ShotStep::Kind::fork, .qubits = {0}});
    }
    const auto runner = emulatedRunner(circuit, hopper);
    ShotMembers members = requireRight(*runner, circuit, freshMembers(circuit, 1, 1));
    members.numGiven = {circuit.numDecisions};
    requireRight(*runner, circuit, members);
}

TEST_CASE("a GPU makes the oracle's decisions and draws its samples, with any blocks", "[kernels][gpu]") {
    checkRandomCircuits(gpu::makeShotRunner);
    for (const int numWarps : {1, 3, 1024 / gpu::device().warpSize}) {
        const ScopedSetting blockSize(Setting::gpuThreadsPerBlock, numWarps * gpu::device().warpSize);
        const ScopedSetting numBlocks(Setting::gpuMaxBlocks, 1);
        checkRandomCircuits(gpu::makeShotRunner);
    }
}

}  // namespace quest::test
