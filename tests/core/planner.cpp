/** @file
 * The queue, the search and the engine, on a store that checks what it is given and computes with the oracle.
 */
#include <catch2/catch.hpp>

#include "core/operations/gates.hpp"
#include "core/planner/engine.hpp"
#include "core/planner/partition.hpp"
#include "support/matchers.hpp"
#include "support/operations.hpp"
#include "support/scoped_setting.hpp"

namespace quest::test {

namespace {

/// With no amplitudes it follows one basis state, and so can have any number of bits.
class CheckingStore final : public Store {
public:
    CheckingStore(int numBits, TileShape shape, oracle::Vector initial = {})
        : Store({numBits}), amps(std::move(initial)), shape_(shape) {}

    [[nodiscard]] TileShape tileShape() const override { return shape_; }

    void apply(const Operation& operation) override {
        numMemoryPasses++;
        follow(operation);
    }

    void run(const Pass& pass) override {
        numMemoryPasses++;
        REQUIRE(countBits(pass.tile) >= shape_.numBits);
        REQUIRE(countBits(pass.tile) <= shape_.mostBits());
        REQUIRE(isSubset(pass.tile, lowBits(spec().numBits)));
        REQUIRE(isSubset(lowBits(shape_.numLowBits), pass.tile));
        REQUIRE(pass.destination(pass.tile) == pass.tile);
        REQUIRE(isSubset((countBits(pass.tile) <= shape_.maxBitsToSwapOutside ? pass.destination.then(pass.destination)
                                                                              : pass.destination)
                             .displaced(),
                         pass.tile));
        REQUIRE(std::ranges::all_of(pass.operations, [&](const Operation& operation) {
            return isSubset(operation.nonDiagonalQubits(), pass.tile) &&
                   countBits(operation.nonDiagonalQubits()) <= maxOperationTargets &&
                   operation.kind != Operation::Kind::swap;
        }));
        for (const Operation& operation : pass.operations) follow(operation);
        follow(pass.destination);
    }

    void swapBits(const BitMap& pairs) override {
        numMemoryPasses++;
        REQUIRE(pairs.then(pairs).isIdentity());
        follow(pairs);
    }

    [[nodiscard]] bool takesFlips() const override { return numFlipOffers >= 0; }

    /// Declines every third offer.
    bool tryFlips(const std::vector<Flip>& flips, Index /*numGates*/) override {
        if (++numFlipOffers % 3 == 0) return false;
        for (const Flip& flip : flips) follow(Operation::dense({flip.target}, {0, 1, 1, 0}, flip.controls));
        return true;
    }

    [[nodiscard]] void* data() const override { return nullptr; }
    void upload(Index /*start*/, Index /*count*/, const void* /*source*/) override { FAIL("planning moves no data"); }
    void download(Index /*start*/, Index /*count*/, void* /*destination*/) override { FAIL("planning moves no data"); }
    void wait() override { FAIL("planning never waits"); }
    [[nodiscard]] StateKernels& kernels() override { throw std::logic_error("planning runs no other kernel"); }

    oracle::Vector amps;
    Mask basisState = 0;  ///< Followed instead if there are no amplitudes, while every operation is a controlled NOT.
    int numMemoryPasses = 0;
    int numFlipOffers = -1;  ///< Set it to 0 to be offered flips.

private:
    void follow(const Operation& operation) {
        if (!amps.empty())
            amps = afterOperation(operation, amps);
        else if (operation.controls.admit(basisState))
            basisState ^= operation.nonDiagonalQubits();
    }

    void follow(const BitMap& permutation) {
        if (!amps.empty()) amps = afterPermutation(permutation, amps);
        basisState = permutation(basisState);
    }

    TileShape shape_;
};

Operation controlledNot(int target, Mask controls = 0) {
    return gates::pauliString({bit(target), 0}, Controls::allOnes(controls));
}

Operation randomSwap(Random& random, int numBits) {
    const oracle::Qubits qubits = random.qubits(3, numBits);
    return Operation::swap(qubits[0], qubits[1], Controls::allOnes(random.integer(0, 3) == 0 ? bit(qubits[2]) : 0));
}

std::vector<Operation> merged(const std::vector<Operation>& operations) {
    Queue queue;
    for (const Operation& operation : operations) queue.push(operation);
    return queue.take();
}

}  // namespace

TEST_CASE("the engine gives the state of applying each operation in turn") {
    Random random(21);
    for (const auto& [numBits, shape] : {std::pair{3, TileShape{3, 0}},
                                         {6, {4, 0}},
                                         {7, {5, 1}},
                                         {8, {6, 2}},
                                         {9, {7, 3}},
                                         {9, {9, 3}},
                                         {8, {4, 0, 1, 1, 5}},
                                         {10, {5, 1, 0, 3, 7}},
                                         {10, {6, 2, 3, 3}}})
        for (int trial = 0; trial < 8; trial++) {
            CAPTURE(numBits, shape.numBits, trial);
            const ScopedSetting queueBytes(Setting::queueBytes, trial % 4 == 3 ? 3000 : 1 << 20);
            oracle::Vector expected = random.vector(powerOfTwo(numBits));
            CheckingStore store(numBits, shape, expected);
            Engine engine(store);
            for (int k = 1; k <= 120; k++) {
                const Operation operation =
                    k % 7 == 0 ? randomSwap(random, numBits)
                               : randomOperation(random, numBits, lowBits(numBits), 1 + trial % numBits);
                expected = afterOperation(operation, expected);
                engine.defer(operation);
                if (k != 50) continue;
                engine.flush(QubitOrder::any);
                requireClose(store.amps, afterPermutation(engine.map(), expected), 1e-13L);
            }
            engine.flush(QubitOrder::restored);
            REQUIRE(engine.map().isIdentity());
            requireClose(store.amps, expected, 1e-13L);
        }
}

TEST_CASE("long reversible circuits are planned rightly on up to 45 qubits") {
    Random random(22);
    for (const auto& [numBits, numGates] : {std::pair{34, 150}, {45, 60}, {18, 6000}}) {
        CheckingStore store(numBits, GENERATE(TileShape{12, 3}, TileShape{12, 3, 0, 3, 14}));
        Engine engine(store);
        Mask expected = 0;
        for (int k = 0; k < numGates; k++) {
            const oracle::Qubits q = random.qubits(3, numBits);
            const Operation gate =
                k % 9 == 8 ? Operation::swap(q[0], q[1]) : controlledNot(q[0], k % 2 == 0 ? 0 : bit(q[1]) | bit(q[2]));
            if (k % 9 == 8 ? hasOddParity(expected & gate.nonDiagonalQubits()) : gate.controls.admit(expected))
                expected ^= gate.nonDiagonalQubits();
            engine.defer(gate);
        }
        engine.flush(QubitOrder::restored);
        REQUIRE(store.basisState == expected);
    }
}

TEST_CASE("long runs of permutations are offered as flips, and others run in passes") {
    constexpr int numBits = 9;
    Random random(25);
    oracle::Vector expected = random.vector(powerOfTwo(numBits));
    CheckingStore store(numBits, {5, 1}, expected);
    store.numFlipOffers = 0;
    Engine engine(store);
    const auto apply = [&](const Operation& operation) {
        expected = afterOperation(operation, expected);
        engine.defer(operation);
    };
    for (const int length : {40, 3, 40, 40, 40}) {
        for (int k = 0; k < length; k++) {
            const oracle::Qubits q = random.qubits(4, numBits);
            const oracle::Qubits images = shuffled(random, lowBits(8));
            std::vector<Complex> matrix(64);
            for (int column = 0; column < 8; column++) matrix[8 * images[column] + column] = 1;
            apply(Operation::dense({q[0], q[1], q[2]}, matrix, {k % 2 == 0 ? bit(q[3]) : 0, 0}));
            apply(k % 3 == 0 ? randomSwap(random, numBits) : controlledNot(q[3], bit(q[0])));
        }
        for (int k = 0; k < 8; k++) apply(gates::pauliRotation({0b111U << k % 7, 0}, Real(k + 1)));
    }
    engine.flush(QubitOrder::restored);
    REQUIRE(store.numFlipOffers == 4);
    requireClose(store.amps, expected, 1e-13L);
}

TEST_CASE("X on qubit 0 and a swap with qubit 33 give index 2^33") {
    for (int numBits = 34; numBits <= 45; numBits++) {
        CheckingStore store(numBits, {12, 3});
        Engine engine(store);
        engine.defer(controlledNot(0));
        engine.defer(Operation::swap(0, 33));
        engine.flush(QubitOrder::restored);
        REQUIRE(store.basisState == bit(33));
        REQUIRE(store.numMemoryPasses == 1);
    }
}

TEST_CASE("swaps move no data until order is needed, and then at most twice") {
    Random random(23);
    CheckingStore store(40, {12, 3});
    store.basisState = 0x5A'3C96'0F21;
    Engine engine(store);
    Mask expected = store.basisState;
    for (int k = 0; k < 100; k++) {
        const oracle::Qubits q = random.qubits(2, 40);
        engine.defer(Operation::swap(q[0], q[1]));
        if (hasBit(expected, q[0]) != hasBit(expected, q[1])) expected ^= bit(q[0]) | bit(q[1]);
    }
    engine.flush(QubitOrder::any);
    REQUIRE(store.numMemoryPasses == 0);
    engine.flush(QubitOrder::restored);
    REQUIRE(store.numMemoryPasses == 2);
    REQUIRE(store.basisState == expected);
}

TEST_CASE("with clusters, the passes of a chain also reverse its qubits") {
    constexpr int numBits = 30;
    CheckingStore store(numBits, {12, 3, 0, 3, 14});
    store.basisState = bit(numBits - 1);
    Engine engine(store);
    for (int q = numBits - 1; q > 0; q--) engine.defer(controlledNot(q - 1, bit(q)));
    engine.defer(controlledNot(4));
    for (int q = 0; q < numBits / 2; q++) engine.defer(Operation::swap(q, numBits - 1 - q));
    engine.flush(QubitOrder::restored);
    CHECK(store.basisState == (lowBits(numBits) & ~bit(25)));
    CHECK(store.numMemoryPasses == 3);
}

TEST_CASE("a full queue runs without being asked") {
    const ScopedSetting queueBytes(Setting::queueBytes, 10'000);
    CheckingStore store(20, {12, 3});
    Engine engine(store);
    for (int k = 0; k < 1000; k++) engine.defer(controlledNot(k % 3, lowBits(3) & ~bit(k % 3)));
    REQUIRE(store.numMemoryPasses >= 10);
}

TEST_CASE("the queue merges only what needs no further qubit on chip") {
    const Operation h0 = gates::hadamard(0);
    const Operation h1 = gates::hadamard(1);
    const Operation cx = controlledNot(1, bit(0));
    REQUIRE(merged({h0, gates::phase(-1, Controls::allOnes(bit(0))), h0}).size() == 1);
    REQUIRE(merged({h0, h1, cx, h0, cx, h1}).size() == 1);
    REQUIRE(merged({h1, cx, h0}).size() == 3);
    REQUIRE(merged({cx, h1, cx}).size() == 3);

    const std::vector<Operation> zz = merged({cx, gates::pauliRotation({0, bit(1)}, Real{1}), cx});
    REQUIRE(zz.size() == 1);
    REQUIRE(zz[0].nonDiagonalQubits() == 0);
}

TEST_CASE("operations overtake only those that they commute with") {
    // The NOT on qubit 1 must wait for the Hadamard on qubit 0, which is not in the tile.
    const auto overtakesNot = [](const Operation& last) {
        const std::array items{footprintOf(gates::hadamard(0), 0), footprintOf(controlledNot(1, bit(0)), 1),
                               footprintOf(last, 2)};
        return runnableItems(items, bit(1), {.universe = lowBits(2), .size = 1}) == std::vector{2};
    };
    REQUIRE(overtakesNot(gates::pauliRotation({bit(1), 0}, Real{1})));
    REQUIRE_FALSE(overtakesNot(gates::pauliRotation({bit(1), bit(1)}, Real{1})));
    REQUIRE_FALSE(overtakesNot(gates::pauliRotation({0, bit(1)}, Real{1})));
}

TEST_CASE("a group never has more diagonal qubits outside it than the rules allow") {
    Random random(24);
    std::vector<Operation> operations;
    while (operations.size() < 200) {
        Operation operation = randomOperation(random, 16, lowBits(12), maxOperationTargets);
        if (countBits(operation.diagonalQubits()) <= 3) operations.push_back(std::move(operation));
    }
    for (const int effort : {1, 30}) {
        std::size_t numPlaced = 0;
        for (const Group& group :
             partition(operations, {.universe = lowBits(12), .size = 4, .maxOutsideQubits = 3}, effort)) {
            Mask support = 0;
            for (const int member : group.members) support |= operations[member].support();
            REQUIRE(countBits(group.qubits) == 4);
            REQUIRE(countBits(support & ~group.qubits) <= 3);
            numPlaced += group.members.size();
        }
        REQUIRE(numPlaced == operations.size());
    }
}

}  // namespace quest::test
