/** @file
 * Ladders of CX gates are folded into Pauli rotations, and nothing else changes.
 */
#include "core/planner/ladders.hpp"

#include <catch2/catch.hpp>

#include "core/backend/backends.hpp"
#include "core/backend/costs.hpp"
#include "core/operations/gates.hpp"
#include "core/operations/matrix.hpp"
#include "core/planner/engine.hpp"
#include "support/launch_counter.hpp"
#include "support/matchers.hpp"
#include "support/operations.hpp"
#include "support/scoped_setting.hpp"
#include "support/stores.hpp"

namespace quest::test {

namespace {

using Gates = std::vector<Operation>;

/// In both the forms that it reaches the engine in.
Operation controlledX(int control, int target) {
    const Controls controls = Controls::allOnes(bit(control));
    return target % 2 == 0 ? flipOf(target, controls) : gates::pauliString({bit(target), 0}, controls);
}

/// The gates of a rotation about a random string on these qubits, with its CX gates in a chain or all on one target.
Gates lowered(Random& random, const oracle::Qubits& qubits, bool isChain) {
    constexpr Real quarterTurn = std::numbers::pi_v<Real> / 2;
    Gates before;
    Gates after;
    for (const int qubit : qubits) {
        const int letter = random.integer(0, 3);
        if (letter == 0) continue;
        const bool isY = letter == 1;
        before.push_back(isY ? gates::pauliRotation({bit(qubit), 0}, quarterTurn) : gates::hadamard(qubit));
        after.push_back(isY ? gates::pauliRotation({bit(qubit), 0}, -quarterTurn) : gates::hadamard(qubit));
        if (letter != 3) continue;
        // Y again, by S and H. Here the inverse of S differs by a phase.
        before.insert(before.end() - 1, gates::phase(-gates::factorOfS, Controls::allOnes(bit(qubit))));
        after.insert(after.end() - 1, gates::pauliRotation({0, bit(qubit)}, quarterTurn));
    }
    for (std::size_t k = 0; k + 1 < qubits.size(); k++)
        for (Gates* side : {&before, &after})
            side->push_back(controlledX(qubits[k], isChain ? qubits[k + 1] : qubits.back()));
    const auto angle = static_cast<Real>(random.real(-3, 3));
    before.push_back(isChain ? gates::pauliRotation({0, bit(qubits.back())}, angle)
                             : gates::phase(std::polar(Real{1}, angle), Controls::allOnes(bit(qubits.back()))));
    before.insert(before.end(), after.rbegin(), after.rend());
    return before;
}

oracle::Vector after(const Gates& gates, oracle::Vector amps) {
    for (const Operation& gate : gates) amps = afterOperation(gate, amps);
    return amps;
}

/// Returns the number of operations that are left.
std::size_t requireEqualWhenFolded(const Gates& gates, Random& random, int numQubits) {
    const oracle::Vector amps = random.vector(powerOfTwo(numQubits));
    const Gates folded = foldLadders(gates, 0);
    requireClose(after(folded, amps), after(gates, amps), 1e-13L);
    REQUIRE(numGatesIn({0, folded, {}}) == numGatesIn({0, gates, {}}));
    return folded.size();
}

}  // namespace

TEST_CASE("each ladder becomes one rotation, with the same global phase") {
    Random random(51);
    for (int trial = 0; trial < 10; trial++) {
        Gates gates;
        for (int term = 0; term < 8; term++)
            std::ranges::copy(lowered(random, random.qubits(random.integer(term == 0 ? 3 : 2, 7), 7), trial % 2 == 0),
                              std::back_inserter(gates));
        REQUIRE(requireEqualWhenFolded(gates, random, 7) == 8);
    }
}

TEST_CASE("ladders that share their outer gates are folded too") {
    Random random(52);
    Gates gates{gates::hadamard(0), controlledX(0, 1), controlledX(1, 2)};
    for (int term = 0; term < 5; term++) {
        const Gates inner = lowered(random, {2, 3, 4, 5}, true);
        gates.insert(gates.end(), inner.begin(), inner.end());
    }
    gates.insert(gates.end(), {controlledX(1, 2), controlledX(0, 1), gates::hadamard(0)});
    REQUIRE(requireEqualWhenFolded(gates, random, 6) == 5);
}

TEST_CASE("any gates within or between ladders keep their effect") {
    Random random(53);
    std::size_t numSaved = 0;
    for (int trial = 0; trial < 60; trial++) {
        Gates gates;
        for (int term = 0; term < 6; term++)
            std::ranges::copy(lowered(random, random.qubits(4, 6), term % 2 == 0), std::back_inserter(gates));
        for (int k = 0; k < 1 + trial % 6; k++) {
            const oracle::Qubits q = random.qubits(2, 6);
            const std::array strays{randomOperation(random, 6, lowBits(6), 2),
                                    gates::hadamard(q[0]),
                                    controlledX(q[0], q[1]),
                                    gates::pauliString({bit(q[0]), bit(q[0])}),
                                    gates::pauliRotation({bit(q[0]), bit(q[0]) | bit(q[1])}, Real{0.3}),
                                    gates::pauliRotation({bit(q[0]), 0}, std::numbers::pi_v<Real> / 2 + Real{1e-11}),
                                    gates::pauliRotation({bit(q[0]), bit(q[0])}, Complex{0, 0.2})};
            gates.insert(gates.begin() + random.integer(0, static_cast<int>(gates.size())),
                         strays[random.integer(0, 6)]);
        }
        numSaved += gates.size() - requireEqualWhenFolded(gates, random, 6);
    }
    REQUIRE(numSaved > 2000);
}

TEST_CASE("a circuit of many rotations and its mirror image are left alone") {
    Gates half;
    for (int q = 0; q < 12; q++)
        half.insert(half.end(), {gates::pauliRotation({bit(q % 5), 0}, Real(q + 1)), controlledX(q % 5, q % 5 + 1)});
    Gates gates = half;
    gates.push_back(gates::pauliRotation({0, bit(2)}, Real{1}));
    gates.insert(gates.end(), half.rbegin(), half.rend());
    REQUIRE(foldLadders(gates, 0).size() == gates.size());
}

TEST_CASE("short ladders are left alone") {
    Random random(55);
    REQUIRE(foldLadders(lowered(random, {0, 1, 2, 3}, true)).size() >= 7);
    REQUIRE(foldLadders(lowered(random, {0, 1, 2, 3, 4}, true)).size() == 1);
}

TEST_CASE("a large enough store gets the rotations in place of the ladders") {
    const int numBits = cpu::costs.searchBits;
    Random random(54);
    const Gates gates = lowered(random, shuffled(random, lowBits(numBits)), true);
    const oracle::Vector amps = random.vector(powerOfTwo(numBits));
    const auto store = cpu::makeStore({numBits, Precision::fp64});
    setContents(*store, amps);
    const ScopedSetting tile(Setting::cpuTileQubits, 6);
    Engine engine(*store);
    for (const Operation& gate : gates) engine.defer(gate);
    LaunchCounter counter;
    engine.flush(QubitOrder::restored);
    REQUIRE(counter.numLaunches == 1);
    requireClose(contentsOf(*store), after(gates, amps), toleranceOf(Precision::fp64));
}

}  // namespace quest::test
