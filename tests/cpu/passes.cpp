#include <catch2/catch.hpp>

#include "core/operations/gates.hpp"
#include "core/operations/matrix.hpp"
#include "support/operations.hpp"
#include "variants.hpp"

namespace quest::test {

namespace {

void requireRuns(const Pass& pass, const oracle::Vector& before) {
    CAPTURE(before.size(), pass.tile, pass.operations.size());
    requireOnEveryVariant(before, [&](Store& store) { store.run(pass); }, afterPass(pass, before));
}

}  // namespace

TEST_CASE("a pass of random operations agrees with the oracle") {
    struct Case {
        int numBits;
        TileShape shape;
        int numTrials;
    };
    Random random(11);
    for (const auto& [numBits, shape, numTrials] :
         {Case{1, {1, 1}, 5}, Case{3, {3, 3}, 10}, Case{6, {4, 0}, 40}, Case{7, {5, 1}, 40}, Case{8, {7, 3}, 40},
          Case{9, {8, 4}, 40}, Case{10, {10, 4}, 20}, Case{12, {10, 5}, 6}, Case{14, {13, 4}, 2},
          Case{14, {14, 4}, 2}}) {
        for (int trial = 0; trial < numTrials; trial++) {
            Pass pass = emptyPass(random, numBits, shape);
            for (int k = trial % 2 == 0 ? 40 : random.integer(0, 12); k > 0; k--)
                pass.operations.push_back(randomOperation(random, numBits, pass.tile, maxOperationTargets));
            requireRuns(pass, random.vector(powerOfTwo(numBits)));
        }
    }
}

TEST_CASE("layers of rotations and entangling gates agree with the oracle") {
    const int numBits = 13;
    Random random(12);
    const std::array<std::array<Real, 3>, 3> axes{{{0, 1, 0}, {1, 0, 0}, {1, 2, 3}}};
    for (int entangler = 0; entangler < 3; entangler++) {
        Pass pass = emptyPass(random, numBits, {12, 4});
        for (int layer = 0; layer < 3; layer++) {
            const oracle::Qubits order = shuffled(random, pass.tile);
            for (const int target : order) {
                const std::array<Real, 3> axis = axes[layer];
                pass.operations.push_back(gates::axisRotation(target, static_cast<Real>(random.real(-3, 3)), axis));
            }
            for (const int target : order) {
                const Mask other = bit((target + 1) % numBits);
                pass.operations.push_back(
                    entangler == 0   ? Operation::dense({target}, {0, 1, 1, 0}, Controls::allOnes(other))
                    : entangler == 1 ? gates::phase({Real{0.6}, Real{0.8}}, Controls::allOnes(bit(target) | other))
                                     : gates::pauliRotation({0, bit(target) | other}, Real{0.7}));
            }
        }
        requireRuns(pass, random.vector(powerOfTwo(numBits)));
    }
}

TEST_CASE("unitaries on one and two qubits agree with the oracle, and so do matrices that are nearly unitary") {
    const int numBits = 13;
    Random random(16);
    // The special angles bring a factorisation close to dividing by zero. With 0, rows mix only in pairs.
    for (const Real angle : {Real{1}, Real{1e-9}, static_cast<Real>(oracle::pi / 2), Real{0}}) {
        Pass pass = emptyPass(random, numBits, {12, 4});
        for (int k = 0; k < 36; k++) {
            const oracle::Qubits q = shuffled(random, pass.tile);
            const Targets targets(q.data(), k % 3 == 0 ? 1 : 2);
            BlockMatrix product(targets);
            for (const int target : targets) product.append(gates::axisRotation(target, angle, {1, 2, 3}));
            if (targets.size() == 2)
                for (const PauliMasks string : {PauliMasks{targets.mask(), 0}, PauliMasks{targets.mask(), bit(q[0])}})
                    product.append(gates::pauliRotation(string, static_cast<Real>(random.real(-3, 3))));
            product.append(gates::pauliRotation({k % 2 == 0 ? targets.mask() : 0, targets.mask()}, 2 * angle));
            Operation& gate = pass.operations.emplace_back(product.toOperation());
            if (k % 7 == 6) gate.elements[1] *= Real{1 + 1e-10};
        }
        requireRuns(pass, random.vector(powerOfTwo(numBits)));
    }
}

TEST_CASE("a long pass neither overflows with owed factors nor loses a diagonal") {
    const int numBits = 9;
    Random random(13);
    Pass pass = emptyPass(random, numBits, {8, 4});
    // Unpaid, these gates' small diagonal elements would multiply to far less than any float.
    for (int k = 0; k < 120; k++)
        pass.operations.push_back(gates::pauliRotation({bit(shuffled(random, pass.tile)[0]), 0}, Real{3.1}));
    for (int k = 0; k < 250; k++)
        pass.operations.push_back(gates::pauliRotation({0, static_cast<Mask>(random.integer(1, 511))}, Real{0.3}));
    requireRuns(pass, oracle::scaled(0.25, random.vector(powerOfTwo(numBits))));
}

TEST_CASE("a pass may hold projectors and matrices of any scale") {
    Random random(14);
    Pass pass = emptyPass(random, 9, {8, 4});
    const Real large = 1e15;
    pass.operations = {Operation::diagonal({0}, {0, 1}),
                       Operation::dense({1}, {large, large, large, -large}),
                       Operation::dense({2}, {1 / large, 0, 1 / large, 1 / large}),
                       Operation::dense({3}, {1 / large, 1, 1, 1 / large}),
                       Operation::dense({1}, {1, 1, 0, 0}),
                       gates::hadamard(0)};
    requireRuns(pass, random.vector(1 << 9));
}

TEST_CASE("swapBits moves each amplitude to its partner's index") {
    Random random(15);
    for (const auto& [numBits, tileBits] : {std::pair{2, 4}, {6, 4}, {9, 6}, {10, 10}, {12, 9}, {14, 10}, {14, 22}}) {
        const ScopedSetting tile(Setting::cpuTileQubits, tileBits);
        const oracle::Vector before = random.vector(powerOfTwo(numBits));
        for (int numPairs = 0; numPairs <= numBits / 2; numPairs++) {
            const oracle::Qubits order = shuffled(random, lowBits(numBits));
            BitMap pairs;
            for (int k = 0; k < numPairs; k++) pairs.swapImages(order[2 * k], order[2 * k + 1]);
            CAPTURE(numBits, tileBits, numPairs, order);
            requireOnEveryVariant(
                before, [&](Store& store) { store.swapBits(pairs); }, afterPermutation(pairs, before));
        }
    }
}

}  // namespace quest::test
