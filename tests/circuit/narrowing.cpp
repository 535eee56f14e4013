#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "builder_common.hpp"
#include "circuit/flatten.hpp"
#include "circuit/narrowing/narrow.hpp"
#include "exact.hpp"
#include "mirrored.hpp"

namespace quest::test {

namespace {

using circuit::FlatCircuit;
using circuit::Narrowed;
using circuit::NarrowingCosts;

const NarrowingCosts narrowest{[](const FlatCircuit& part) { return static_cast<double>(part.steps.size()); }};

Narrowed narrowed(const Bound& bound, const NarrowingCosts& costs = narrowest) {
    std::optional<FlatCircuit> flat = circuit::flatten(*bound);
    REQUIRE(flat.has_value());
    return circuit::narrow(std::move(flat).value_or(FlatCircuit{}), costs);
}

/// Costs that choose any of the ways to narrow a circuit.
NarrowingCosts arbitraryCosts(Random& random) {
    return {[&random](const FlatCircuit& /*part*/) { return static_cast<double>(random.real(0, 1)); },
            random.integer(0, 2) == 0 ? HUGE_VAL : 0, 5};
}

Exact exactResultOf(const Narrowed& circuit) {
    std::size_t numBits = 0;
    for (const circuit::CircuitPart& part : circuit.parts) numBits += part.positions.size();
    Exact joint{{{std::string(numBits, '0'), 1}}, {}};
    for (const auto& [flat, positions] : circuit.parts) {
        REQUIRE(flat.numQubits <= circuit.peak);
        const Exact own = test::exactResultOf(flat);
        for (const auto& [rule, uses] : own.ruleUses) joint.ruleUses[rule] += uses;
        for (const auto& [others, ofOthers] : std::exchange(joint.distribution, {}))
            for (const auto& [bits, ofBits] : own.distribution) {
                std::string outcome = others;
                for (std::size_t k = 0; k < bits.size(); k++)
                    outcome[numBits - 1 - positions[k]] = bits[bits.size() - 1 - k];
                joint.distribution[outcome] += ofOthers * ofBits;
            }
    }
    return joint;
}

int peakOf(const std::string& body, const std::string& noise = "") { return narrowed(Bound(qasm3(body), noise)).peak; }

}  // namespace

TEST_CASE("A random circuit keeps its joint distribution when it is narrowed", "[narrowing]") {
    Random random(1);
    int numChecked = 0;
    for (int trial = 0; trial < 300; trial++) {
        const std::string text = qasm3(randomDynamicCircuit(3 + (trial % 2), random.integer(4, 16), random));
        const std::string noise = randomNoiseRules(random);
        CAPTURE(trial, text, noise);
        const Bound bound(text, noise);
        const Narrowed circuit = narrowed(bound, trial % 3 == 0 ? narrowest : arbitraryCosts(random));
        if (!std::ranges::all_of(circuit.parts, hasFewHistories, &circuit::CircuitPart::circuit)) continue;
        numChecked++;
        const Exact expected = exactResultOf(*bound);
        Exact found = exactResultOf(circuit);
        requireSame(found.distribution, expected.distribution);
        for (const auto& [rule, uses] : expected.ruleUses) REQUIRE(found.ruleUses[rule] == Approx(uses).margin(1e-9));
    }
    REQUIRE(numChecked > 250);
}

TEST_CASE("Matrices, channels and preparations keep their distribution when they are narrowed", "[narrowing]") {
    Random random(2);
    for (int trial = 0; trial < 60; trial++) {
        CAPTURE(trial);
        MirroredCircuit mirrored(4, 4);
        for (int step = 0; step < 9; step++) {
            const oracle::Qubits q = random.qubits(3, 4);
            const oracle::Vector phases = random.phases(4);
            const std::array<std::function<void()>, 10> choices{
                [&] { mirrored.gate(random.unitary(2), {q[0]}, random.integer(-3, 3)); },
                [&] { mirrored.gate(random.unitary(4), {q[0], q[1]}); },
                [&] {
                    mirrored.gate(
                        {{0, phases[0], 0, 0}, {0, 0, phases[1], 0}, {phases[2], 0, 0, 0}, {0, 0, 0, phases[3]}},
                        {q[0], q[1]});
                },
                [&] { mirrored.paulis({"XYZ", "IXX", "ZZI", "YII"}, {0.1, 0.2, 0.3, 0.4}, q); },
                [&] { mirrored.lindblad({"XIZ", "IYI"}, {0.2, 0.1}, q); },
                [&] { mirrored.kraus(random.krausOperators(4, 2), {q[0], q[1]}); },
                [&] { mirrored.kraus({{{0.6L, 0}, {0, 0.8L}}, {{0, 0.6L}, {0.8L, 0}}}, {q[0]}); },
                [&] { mirrored.prepare(random.validState(2, false), {q[0], q[1]}); },
                [&] { mirrored.measure(q[0], q[1]); },
                [&] { mirrored.readoutError({0.9, 0.1, 0.3, 0.7}, {q[0]}); }};
            choices.at(random.integer(0, choices.size() - 1))();
        }
        for (const int qubit : random.qubits(3, 4)) mirrored.measure(qubit, qubit);
        const Bound bound(mirrored.circuit());
        requireSame(exactResultOf(narrowed(bound, arbitraryCosts(random))).distribution, mirrored.distribution());
    }
}

TEST_CASE("Only the live qubits take a place", "[narrowing]") {
    const std::string declared = "qubit[200] q; bit[200] c;";
    const std::string chain = "for int k in [0:198] cx q[k], q[k + 1];";
    const std::string noise =
        R"({"type": "depolarising", "probability": 0.01}, {"type": "damping", "probability": 0.01})";

    SECTION("logic on basis states needs none, even under noise") {
        const std::string logic =
            "x q[0:1]; for int k in [0:197] { ccx q[k], q[k + 1], q[k + 2]; t q[k]; } c = measure q;";
        REQUIRE(peakOf(declared + logic) == 0);
        REQUIRE(peakOf(declared + logic, noise) == 0);
    }
    SECTION("nor does a Toffoli that is written with H and T") {
        REQUIRE(peakOf(declared +
                       "gate toffoli a, b, v { h v; cx b, v; tdg v; cx a, v; t v; cx b, v; tdg v; cx a, v; t b; t v;"
                       "h v; cx a, b; t a; tdg b; cx a, b; } x q[0:1];"
                       "for int k in [0:197] toffoli q[k], q[k + 1], q[k + 2]; c = measure q;") == 0);
    }
    SECTION("a qubit is measured once only logic is left") {
        const std::string text = declared + "h q;" + chain + "c = measure q;";
        REQUIRE(peakOf(text) == 1);
    }
    SECTION("layers of gates are reordered into a sweep") {
        const std::string layer =
            "ry(1) q; for int k in [0:2:198] cz q[k], q[k + 1]; for int k in [1:2:197] cz q[k], q[k + 1];";
        const std::string text = declared + layer + layer + "h q; c = measure q;";
        REQUIRE(peakOf(text) <= 4);
    }
    SECTION("gates that commute are reordered, even when they are written with CNOTs") {
        REQUIRE(peakOf(declared + "h q; for int j in [0:198] { int k = 37 * j % 199; cx q[k], q[k + 1]; rz(1) q[k + 1];"
                                  "cx q[k], q[k + 1]; } h q; c = measure q;") <= 3);
    }
    SECTION("a qubit that is never measured is given up") {
        REQUIRE(peakOf("qubit a; qubit[99] u; qubit[99] v; bit c; h a; ry(1) u; ry(2) v; cswap a, u, v; h a; c = "
                       "measure a;") == 3);
    }
    SECTION("gates outside the light cone are dropped") {
        const std::string text = declared + "for int j in [0:1] { ry(1) q;" + chain + "} c[0] = measure q[0];";
        REQUIRE(peakOf(text) == 2);
    }
    SECTION("a gate on both sides of a branch does not wait for the condition") {
        REQUIRE(peakOf("qubit[99] q; qubit a; bit[99] c; bit m; h q; cx q, a; m = measure a; if (m) h q; if (!m) h q;"
                       "c = measure q;") == 2);
    }
    SECTION("groups that never meet are separate states") {
        const Bound bound(qasm3(declared + "h q; for int k in [0:2:198] ch q[k], q[k + 1]; h q; c = measure q;"));
        REQUIRE(narrowed(bound).parts.size() == 100);
        REQUIRE(narrowed(bound).peak == 2);
    }
    SECTION("a circuit that is too wide for an index still has a peak") {
        const Bound bound(qasm3(declared + "for int j in [0:1] { ry(1) q;" + chain +
                                "ry(1) q; for int k in [198:-1:0] cx q[k], q[k + 1]; } h q; c = measure q;"));
        REQUIRE(narrowed(bound).parts.empty());
        REQUIRE(narrowed(bound).peak == 200);
    }
}

}  // namespace quest::test
