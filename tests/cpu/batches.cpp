#include "cpu/simd/targets.hpp"

#include <hwy/targets.h>

#include <catch2/catch.hpp>
#include <cmath>

#include "core/backend/backends.hpp"
#include "core/operations/matrix.hpp"
#include "support/batches.hpp"
#include "support/scoped_setting.hpp"

namespace quest::test {

namespace {

using Kind = FormulaStep::Kind;

struct Results {
    std::vector<double> energies;
    std::vector<double> gradients;
    std::vector<Index> faulty{};
};

Results resultsOf(const BatchCircuit& circuit, const std::vector<double>& values, bool wantsGradients,
                  bool isMultithreaded = false) {
    const auto runner =
        cpu::makeBatchRunner(circuit, {.isMultithreaded = isMultithreaded, .wantsGradients = wantsGradients});
    REQUIRE(runner != nullptr);
    const Index numMembers = std::ssize(values) / circuit.numVariables;
    Results results{std::vector<double>(numMembers), std::vector<double>(wantsGradients ? values.size() : 0)};
    results.faulty = runner->run({.numMembers = numMembers,
                                  .values = values.data(),
                                  .energies = results.energies.data(),
                                  .gradients = wantsGradients ? results.gradients.data() : nullptr});
    return results;
}

void forEachInstructionSet(const std::function<void()>& body) {
    struct Restore {
        ~Restore() { hwy::SetSupportedTargetsForTest(0); }
    } const restore;
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        CAPTURE(cpu::simdTarget());
        body();
    }
}

/// Checks the last members, since the oracle is slow.
void requireOracleResults(const BatchCircuit& circuit, const std::vector<double>& values, int numChecked) {
    const Index first = (std::ssize(values) / circuit.numVariables) - numChecked;
    std::vector<MemberResult> expected(numChecked);
    for (int k = 0; k < numChecked; k++)
        expected[k] = expectedMember(circuit, &values[(first + k) * circuit.numVariables]);

    forEachInstructionSet([&] {
        const Results alone = resultsOf(circuit, values, false);
        const Results both = resultsOf(circuit, values, true);
        for (int k = 0; k < numChecked; k++) {
            const Index member = first + k;
            CAPTURE(member);
            REQUIRE(alone.energies[member] == Approx(expected[k].energy).epsilon(0).margin(1e-13));
            REQUIRE(both.energies[member] == Approx(expected[k].energy).epsilon(0).margin(1e-13));
            for (int variable = 0; variable < circuit.numVariables; variable++)
                REQUIRE(both.gradients[(member * circuit.numVariables) + variable] ==
                        Approx(expected[k].gradient[variable]).epsilon(0).margin(1e-12));
        }
    });
}

/// Layers of the gates that the CPU merges: rotations of every qubit, and diagonal rotations among permutations.
BatchCircuit layeredCircuit(Random& random, int numQubits) {
    BatchCircuit circuit{numQubits, false, 3, {}, {}, {{}}};
    const auto rotate = [&](PauliMasks string, Controls controls) {
        const auto scale = static_cast<double>(random.real(-1, 1));
        circuit.gates.push_back({true, {string, controls, random.integer(0, 2), scale, 1}, {}});
    };
    const auto anyOf = [&](Mask mask) { return mask & static_cast<Mask>(random.integer(0, 1 << numQubits)); };
    for (int layer = 0; layer < 3; layer++) {
        for (int qubit = 0; qubit < numQubits; qubit++) {
            if (random.integer(0, 1) == 0) rotate({0, bit(qubit)}, {});
            for (int k = random.integer(0, 2); k > 0; k--) rotate({bit(qubit), anyOf(bit(qubit))}, {});
            if (random.integer(0, 1) == 0) rotate({0, bit(qubit)}, {});
        }
        for (int k = layer == 2 ? 0 : 20; k > 0; k--) {
            const oracle::Qubits qubits = random.qubits(3, numQubits);
            const Mask control = anyOf(bit(qubits[0]));
            const int choice = random.integer(0, 5);
            if (choice == 0) circuit.gates.push_back({false, {}, Operation::swap(qubits[0], qubits[1])});
            const Controls controls{control, anyOf(control)};
            if (choice == 1) circuit.gates.push_back({false, {}, flipOf(qubits[1], controls)});
            if (choice == 2)
                circuit.gates.push_back({false, {}, Operation::pauli({bit(qubits[1]), 0}, 0, 1, controls)});
            if (choice > 2) rotate({0, anyOf(bit(qubits[1]) | bit(qubits[2]))}, controls);
        }
    }
    for (int qubit = 0; qubit < numQubits; qubit++)
        circuit.observables[0].insert(circuit.observables[0].end(),
                                      {{{bit(qubit), anyOf(bit(qubit))}, 1}, {{0, bit(qubit)}, 1}});
    return circuit;
}

/// Its energy is the cosine of the given number.
BatchCircuit oneRotation(std::vector<FormulaStep> formulas, int number) {
    return {1, false, 1, std::move(formulas), {{true, {{1, 0}, {}, number}, {}}}, {{PauliTerm{{0, 1}, 1}}}};
}

}  // namespace

TEST_CASE("a CPU batch has the oracle's energies and gradients") {
    Random random(1);
    for (int trial = 0; trial < 150; trial++) {
        const int numQubits = 1 + (trial % 6);
        CAPTURE(trial, numQubits);
        const BatchCircuit circuit = randomBatchCircuit(random, numQubits, random.integer(0, 40));
        requireOracleResults(circuit, randomBatchValues(random, circuit, random.integer(2, 19)), 2);
    }
}

TEST_CASE("a CPU batch is right when its states span many cache blocks") {
    Random random(2);
    for (const int numQubits : {8, 9, 9, 10, 10, 11, 12}) {
        CAPTURE(numQubits);
        BatchCircuit circuit = randomBatchCircuit(random, numQubits, 50);
        // A few long strings would have an energy near 0 whatever the state.
        for (int qubit = 0; qubit < numQubits; qubit++)
            circuit.observables[0].push_back({{qubit % 3 == 0 ? 0 : bit(qubit), qubit % 3 == 1 ? 0 : bit(qubit)}, 1});
        requireOracleResults(circuit, randomBatchValues(random, circuit, 3), 1);
    }
}

TEST_CASE("a CPU batch is right where it merges layers of gates") {
    Random random(4);
    for (int trial = 0; trial < 35; trial++) {
        const int numQubits = 4 + (trial % 7);
        CAPTURE(trial, numQubits);
        const BatchCircuit circuit = layeredCircuit(random, numQubits);
        requireOracleResults(circuit, randomBatchValues(random, circuit, 3), 1);
    }
}

TEST_CASE("the widest CPU batch has the energy of a cat state") {
    constexpr int numQubits = 14;
    BatchCircuit circuit = oneRotation({}, 0);
    circuit.numQubits = numQubits;
    for (int qubit = 1; qubit < numQubits; qubit++)
        circuit.gates.push_back({false, {}, flipOf(qubit, Controls::allOnes(bit(qubit - 1)))});
    circuit.observables[0] = {{{lowBits(numQubits), 1}, 2}};
    for (int qubit = 0; qubit < numQubits; qubit++) circuit.observables[0].push_back({{0, bit(qubit)}, 1});

    forEachInstructionSet([&] {
        const Results results = resultsOf(circuit, {0.7}, true);
        REQUIRE(results.energies[0] == Approx((numQubits * std::cos(0.7)) - (2 * std::sin(0.7))).epsilon(1e-13));
        REQUIRE(results.gradients[0] == Approx((-numQubits * std::sin(0.7)) - (2 * std::cos(0.7))).epsilon(1e-13));
    });
}

TEST_CASE("a member's results on the CPU do not depend on the threads or on the other members") {
    Random random(3);
    const BatchCircuit circuit = randomBatchCircuit(random, 9, 60);
    const std::vector<double> values = randomBatchValues(random, circuit, 43);
    forEachInstructionSet([&] {
        const Results expected = resultsOf(circuit, values, true);
        for (const int numThreads : {2, 3, 7}) {
            const ScopedSetting threads(Setting::cpuThreads, numThreads);
            const Results results = resultsOf(circuit, values, true, true);
            REQUIRE(results.energies == expected.energies);
            REQUIRE(results.gradients == expected.gradients);
        }
        const int skipped = 5 * circuit.numVariables;
        const Results rest = resultsOf(circuit, {values.begin() + skipped, values.end()}, true);
        REQUIRE(rest.energies == std::vector(expected.energies.begin() + 5, expected.energies.end()));
        REQUIRE(rest.gradients == std::vector(expected.gradients.begin() + skipped, expected.gradients.end()));
    });
}

TEST_CASE("a CPU batch is accurate for angles of any size") {
    const std::vector<double> angles{0, 1e-300, -3, 77999.9, 78000.1, -1e6, 1, 4e9, 1e15, -1e22, 1e308};
    forEachInstructionSet([&] {
        const Results results = resultsOf(oneRotation({}, 0), angles, true);
        for (std::size_t k = 0; k < angles.size(); k++) {
            CAPTURE(angles[k]);
            REQUIRE(results.energies[k] == Approx(std::cos(angles[k])).epsilon(0).margin(1e-14));
            REQUIRE(results.gradients[k] == Approx(-std::sin(angles[k])).epsilon(0).margin(1e-14));
        }
    });
}

TEST_CASE("a formula that is not finite spoils only its own member of a CPU batch") {
    // The arctangent makes the angle finite again.
    const BatchCircuit circuit = oneRotation({{Kind::log, 0}, {Kind::arctan, 1}}, 2);
    const std::vector<double> values{2, 0, 3, -1, 4};
    forEachInstructionSet([&] {
        const Results results = resultsOf(circuit, values, true);
        REQUIRE(results.faulty == std::vector<Index>{1, 3});
        for (const int k : {0, 2, 4})
            REQUIRE(results.energies[k] == Approx(std::cos(std::atan(std::log(values[k])))).epsilon(1e-14));
    });
}

TEST_CASE("the CPU declines batches that are too wide or too precise") {
    BatchCircuit circuit = oneRotation({}, 0);
    REQUIRE(cpu::makeBatchRunner(circuit, {Precision::extended}) == nullptr);
    circuit.numQubits = 15;
    REQUIRE(cpu::makeBatchRunner(circuit, {}) == nullptr);
}

}  // namespace quest::test
