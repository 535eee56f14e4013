/** @file
 * Rotations about long Pauli strings, which share passes, on the real stores.
 */
#include <catch2/catch.hpp>

#include "core/base/errors.hpp"
#include "core/operations/gates.hpp"
#include "core/state/fixture.hpp"
#include "support/launch_counter.hpp"
#include "support/operations.hpp"

namespace quest::test::state {

namespace {

Mask randomMask(Random& random, int numBits) { return random.integer(0, static_cast<int>(lowBits(numBits))); }

/// Neighbours often share their flips, as a molecule's terms do. Some are not unitary, and some are not rotations.
std::vector<Operation> randomRotations(Random& random, int numBits, int count) {
    std::vector<Operation> operations;
    Mask x = lowBits(numBits);
    while (std::ssize(operations) < count) {
        const int choice = random.integer(0, 19);
        if (choice < 8) x = randomMask(random, choice == 0 ? 3 : numBits);
        const PauliMasks string{choice == 8 ? 0 : x, randomMask(random, numBits)};
        const Mask controls = choice == 9 ? randomMask(random, numBits) & ~(string.x | string.z) : 0;
        const auto part = [&] { return static_cast<Real>(random.real(-1, 1)); };
        const Complex angle(choice == 10 ? 0 : 3 * part(), choice == 10 || choice == 11 ? part() / 4 : 0);
        operations.push_back(gates::pauliRotation(string, angle, {controls, controls & randomMask(random, numBits)}));
        if (choice >= 17)
            operations.push_back(randomOperation(random, numBits, lowBits(numBits), choice == 17 ? 4 : 1));
    }
    return operations;
}

}  // namespace

TEST_CASE("rotations about strings of any weight give the oracle's state", "[kernels]") {
    Random random(61);
    for (const auto& [numBits, numTileBits] : {std::pair{6, 4}, {7, 5}, {9, 8}, {10, 9}, {12, 12}}) {
        CAPTURE(numBits, numTileBits);
        const ScopedSetting cpuTile(Setting::cpuTileQubits, numTileBits);
        const ScopedSetting gpuTile(Setting::gpuTileQubits, numTileBits);
        const std::vector<Operation> operations = randomRotations(random, numBits, numBits < 12 ? 120 : 40);
        const oracle::State before = random.validState(numBits, false);
        oracle::Vector expected = before.amps;
        for (const Operation& operation : operations) expected = afterOperation(operation, expected);
        forEachPlace([&](const Place& place) {
            forEachDivisionOfWork(place, [&] {
                const auto state = place.holding(before);
                state->synchronise();
                LaunchCounter counter;
                for (const Operation& operation : operations) state->apply(operation);
                requireClose(amplitudesOf(*state), expected, place.tolerance());
                REQUIRE(counter.byKernel["quest::butterflyPass"] > 0);
                REQUIRE(counter.numGates == std::ssize(operations));
            });
        });
    }
}

TEST_CASE("a pass takes as many flips as its tile has bits beyond a cache line, with all their strings") {
    constexpr int numBits = 16;
    const ScopedSetting tile(Setting::cpuTileQubits, 9);
    const ScopedSetting deferred(Setting::execution, static_cast<int>(Execution::deferred));
    Random random(62);
    for (const int weight : {4, 9}) {
        const auto state = Place().holding(random.validState(numBits, false));
        state->synchronise();
        LaunchCounter counter;
        for (int k = 0; k < 60; k++) {
            const oracle::Qubits qubits = random.qubits(weight, numBits);
            const Mask x = oracle::scatterBits(lowBits(weight), qubits);
            for (int j = 0; j < 4; j++)
                state->apply(gates::pauliRotation({x, bit(qubits[j]) | bit(qubits[(j + 1) % 4])}, Real{0.1}));
        }
        state->synchronise();
        REQUIRE(counter.numGates == 240);
        REQUIRE((counter.byKernel["quest::butterflyPass"] >= 1 && counter.byKernel["quest::butterflyPass"] <= 10));
    }
}

TEST_CASE("an interrupted run of rotations goes on where it stopped") {
    constexpr int numBits = 7;
    const ScopedSetting tile(Setting::cpuTileQubits, 5);
    const ScopedSetting deferred(Setting::execution, static_cast<int>(Execution::deferred));
    Random random(63);
    const oracle::State before = random.validState(numBits, false);
    const auto state = Place().holding(before);
    oracle::Vector expected = before.amps;
    for (const Operation& operation : randomRotations(random, numBits, 80)) {
        expected = afterOperation(operation, expected);
        state->apply(operation);
    }
    static int numPolls = 0;
    const auto previous = interruptHandler.exchange([] { return ++numPolls % 5 == 0; });
    int numInterruptions = 0;
    for (bool isDone = false; !isDone;) try {
            state->synchronise();
            isDone = true;
        } catch (const Interruption&) {
            numInterruptions++;
        }
    interruptHandler = previous;
    REQUIRE(numInterruptions > 1);
    requireClose(amplitudesOf(*state), expected, nativeTolerance);
}

}  // namespace quest::test::state
