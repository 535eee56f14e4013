#include <catch2/catch.hpp>
#include <limits>

#include "core/operations/gates.hpp"
#include "support/operations.hpp"
#include "variants.hpp"

namespace quest::test {

namespace {

void requireApplies(const Operation& operation, const oracle::Vector& before) {
    CAPTURE(before.size(), operation.kind, operation.nonDiagonalQubits(), operation.diagonalQubits(),
            operation.controls.mask);
    requireOnEveryVariant(before, [&](Store& store) { store.apply(operation); }, afterOperation(operation, before));
}

}  // namespace

TEST_CASE("a single operation agrees with the oracle") {
    Random random(1);
    for (const auto& [numBits, numTrials] :
         {std::pair{1, 20}, {2, 30}, {4, 60}, {7, 200}, {9, 200}, {10, 60}, {14, 12}})
        for (int trial = 0; trial < numTrials; trial++)
            requireApplies(randomOperation(random, numBits, lowBits(numBits), numBits),
                           random.vector(powerOfTwo(numBits)));
}

TEST_CASE("a dense matrix may have any number of its targets within a vector") {
    Random random(2);
    const oracle::Vector before = random.vector(1 << 10);
    for (Mask targets = 1; targets < bit(7); targets++) {
        if (countBits(targets) > maxOperationTargets) continue;
        std::vector<Complex> elements;
        for (const oracle::Vector& row : random.unitary(bit(countBits(targets))))
            elements.insert(elements.end(), row.begin(), row.end());
        requireApplies(Operation::dense({shuffled(random, targets).data(), countBits(targets)}, elements), before);
    }
}

TEST_CASE("a swap exchanges any two bits, under any control") {
    Random random(3);
    for (const int numBits : {3, 8}) {
        const oracle::Vector before = random.vector(powerOfTwo(numBits));
        for (int first = 0; first < numBits; first++) {
            for (int second = 0; second < first; second++) {
                const Mask control = bit(shuffled(random, lowBits(numBits) ^ bit(first) ^ bit(second))[0]);
                for (const Controls controls : {Controls{}, Controls{control, 0}, Controls::allOnes(control)})
                    requireApplies(Operation::swap(second, first, controls), before);
            }
        }
    }
}

TEST_CASE("X, Z and swaps only move or negate, so an infinite amplitude spreads no NaN") {
    Random random(4);
    for (const int numBits : {3, 9}) {
        const int top = numBits - 1;
        oracle::Vector before = random.vector(powerOfTwo(numBits));
        before.back() = {std::numeric_limits<oracle::Real>::infinity(), 1e-40L};
        for (const StoreVariant& variant : storeVariants()) {
            const std::unique_ptr<Store> store = variant.holding(before);
            const oracle::Vector stored = contentsOf(*store);
            for (const Operation& operation :
                 {gates::pauliString({bit(0) | bit(top), 0}), gates::pauliString({bit(1), 0}, Controls::allOnes(1)),
                  Operation::dense({top}, {0, 1, 1, 0}), gates::pauliString({0, bit(0) | bit(top)}),
                  gates::phase(-1, Controls::allOnes(1)), Operation::swap(0, 1), Operation::swap(0, top)}) {
                CAPTURE(variant.name, numBits, operation.support());
                store->apply(operation);
                REQUIRE_FALSE(bool{contentsOf(*store) == stored});
                store->apply(operation);
                REQUIRE(bool{contentsOf(*store) == stored});
            }
        }
    }
}

}  // namespace quest::test
