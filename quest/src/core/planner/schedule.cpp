/** @file
 * Takes the parts of a flush that have a cheaper method than whole passes out of it.
 *
 * Rotations about long Pauli strings go to butterflies.hpp. A reversible run is a stretch of classical logic, which
 * only permutes amplitudes. And a circuit that starts from a basis state need not pay for its untouched qubits: those
 * that no operation has yet had as non-diagonal qubits.
 */
#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "core/backend/costs.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/operations/matrix.hpp"
#include "core/operations/operation.hpp"
#include "core/planner/butterflies.hpp"
#include "core/planner/partition.hpp"
#include "core/planner/passes.hpp"
#include "core/planner/queue.hpp"

namespace quest {

namespace {

/// Store::tryFlips moves the state twice, once in a scattered order, and cutting a run out of its circuit adds a pass.
constexpr int breakEvenPasses = 4;

/// Each basis state's image, if the operation's matrix permutes the states of its targets.
std::optional<std::vector<int>> permutationOf(const Operation& operation) {
    const auto isOne = [](Complex element) { return element == Complex(1); };
    if (operation.kind == Operation::Kind::diagonal && std::ranges::all_of(operation.elements, isOne))
        return std::vector<int>{};
    if (operation.kind != Operation::Kind::dense) return std::nullopt;
    const int size = 1 << operation.targets.size();
    if (std::ranges::count(operation.elements, Complex(0)) != Index{size} * (size - 1)) return std::nullopt;

    std::vector<int> images(size);
    Mask rows = 0;
    Mask columns = 0;
    for (int k = 0; k < size * size; k++) {
        if (!isOne(operation.elements[k])) continue;
        images[k % size] = k / size;
        rows |= bit(k / size);
        columns |= bit(k % size);
    }
    return (rows & columns) == lowBits(size) ? std::optional(images) : std::nullopt;
}

/// Sorts the images with flips that each exchange two of them. Those flips, in reverse order, equal the operation.
void appendFlips(const Operation& operation, std::vector<int> images, std::vector<Flip>& flips) {
    const Targets& targets = operation.targets;
    const auto numEarlier = std::ssize(flips);
    for (int state = 0; state < std::ssize(images); state++) {
        // Setting bits before clearing any keeps the image away from the lower states, which are already in place.
        for (const int bits : {state & ~images[state], images[state] & ~state})
            for (const int k : BitsOf(bits)) {
                const int from = images[state];
                const Mask others = targets.mask() & ~bit(targets[k]);
                flips.push_back(
                    {targets[k],
                     {operation.controls.mask | others, operation.controls.values | (targets.spread(from) & others)}});
                std::iter_swap(images.begin() + state, std::ranges::find(images, from ^ (1 << k)));
            }
    }
    std::reverse(flips.begin() + numEarlier, flips.end());
}

/// Finds the reversible runs that would take many passes.
std::vector<Run> findReversibleRuns(std::span<const Operation> operations, const Store& store) {
    std::vector<Run> runs;
    for (Index first = 0, last = 0; first < std::ssize(operations); first = ++last) {
        while (last < std::ssize(operations) && permutationOf(operations[last])) last++;
        if (takesMorePassesThan(breakEvenPasses, operations.subspan(first, last - first), store))
            runs.push_back({first, last});
    }
    return runs;
}

bool tryReversibleRun(std::span<const Operation> run, Store& store) {
    std::vector<Flip> flips;
    Index numGates = 0;
    for (const Operation& operation : run) {
        appendFlips(operation, permutationOf(operation).value_or(std::vector<int>{}), flips);
        numGates += operation.numGates;
    }
    return store.tryFlips(flips, numGates);
}

void flipUntouched(int target, Store& store, Controls& untouched) {
    Operation flip = flipOf(target, untouched.within(~bit(target)));
    flip.numGates = 0;
    store.apply(flip);
    untouched.values ^= bit(target);
}

/// Whether the savings should exceed the cost of isZeroOutside.
bool isWorthChecking(Controls untouched, const Store& store) {
    constexpr int minUntouchedBits = 3;
    const int minBits = costsOf(store.spec().device).minBitsToSkipZeros(store.tileShape().numBits);
    return countBits(untouched.mask) >= minUntouchedBits && store.spec().numBits >= minBits;
}

/// Reads the state once. The check is needed because a program may have written through a raw pointer, unannounced,
/// since the register was initialised.
bool isZeroOutside(Controls untouched, Store& store) {
    // The other amplitudes are sorted by the highest bit in which they differ, so that most lie in long runs.
    const int numBits = store.spec().numBits;
    std::vector<std::unique_ptr<PendingSum>> sums;
    for (const int position : BitsOf(untouched.mask)) {
        Controls part = untouched.within(~(bit(position) - 1));
        part.values ^= bit(position);
        sums.push_back(store.kernels().startSumPopulations({numBits, false, {}}, Domain::of(numBits, part)));
    }
    return std::ranges::all_of(sums, [](const auto& sum) { return sum->collect() == Complex(0); });
}

/// Substitutes the known values of untouched bits into the operations. A NOT on such a bit is applied at once, and
/// leaves the bit untouched with a new value.
std::vector<Operation> simplifyUntouched(std::vector<Operation> operations, Store& store, Controls& untouched) {
    Controls current = untouched;
    Mask flipped = 0;
    int numGates = 0;  // Skipped gates are credited to the next that is kept.
    Queue queue;
    for (Operation& operation : operations) {
        numGates = std::min(numGates + operation.numGates, Queue::maxCountedGates);
        const Mask nonDiagonal = operation.nonDiagonalQubits();
        std::optional<Operation> kept = specialised(std::move(operation), current.within(~nonDiagonal));
        if (!kept) continue;
        if (isFlip(*kept) && kept->controls.mask == 0 && isSubset(nonDiagonal, current.mask)) {
            flipped ^= nonDiagonal;
            current.values ^= nonDiagonal;
            continue;
        }
        kept->numGates = std::exchange(numGates, 0);
        current = current.within(~nonDiagonal);
        queue.push(std::move(*kept));
    }
    for (const int target : BitsOf(flipped)) flipUntouched(target, store, untouched);
    return queue.take();
}

/// Removes and returns as many operations as can run first while `numOutside` of the untouched bits stay untouched.
std::vector<Operation> takeLightCone(std::vector<Operation>& operations, Mask untouched, int numOutside,
                                     const Store& store) {
    const TileShape shape = store.tileShape();
    const Mask all = lowBits(store.spec().numBits);
    const Mask anchors = (all & ~untouched) | lowBits(shape.numLowBits);
    const GroupRules rules{
        .universe = all, .size = countBits(all) - numOutside, .anchors = anchors, .numAnchors = countBits(anchors)};
    if (rules.size < std::max(shape.numBits, rules.numAnchors) ||
        countBits(anchors | nonDiagonalQubitsOf(operations)) <= rules.size)
        return {};

    const std::vector<Footprint> items = footprintsOf(operations);
    PlanRandom random;  // NOLINT(*-seed, cert-msc*): plans must be reproducible.
    const int effort = std::min(planningEffort(store.spec()), 16);
    const auto progressWith = [&](Mask qubits) { return runnableItems(items, qubits, rules).size(); };
    const std::vector<Mask> groups = proposeGroups(items, rules, effort, random);
    const std::vector<int> members = runnableItems(items, std::ranges::max(groups, {}, progressWith), rules);

    std::vector<Operation> cone;
    std::vector<Operation> rest;
    for (int k = 0; k < std::ssize(operations); k++)
        (std::ranges::binary_search(members, k) ? cone : rest).push_back(std::move(operations[k]));
    operations = std::move(rest);
    return cone;
}

/// A light cone leaves out this many bits, and then fewer, so its passes cost 1/64 and then 1/8 of whole ones.
constexpr std::array bitsOutsideCones{6, 3};

void runLightCones(std::vector<Operation>& operations, Store& store, FlushState& flush) {
    for (const int numOutside : bitsOutsideCones) {
        BitMap inPlace;
        runInPasses(takeLightCone(operations, flush.untouched.mask, numOutside, store), store, inPlace,
                    QubitOrder::restored, flush);
    }
}

/// Takes the operations up to the end of the last run, and gives each run to `runSpecially` and the stretches before
/// them to `runUsually`. Both may move qubits. It leaves the rest, renamed to the new index bits.
template <typename RunUsually, typename RunSpecially>
void takeRuns(std::vector<Operation>& operations, const std::vector<Run>& runs, const BitMap& map,
              const RunUsually& runUsually, const RunSpecially& runSpecially) {
    if (runs.empty()) return;
    const BitMap qubitAt = map.inverse();
    auto done = operations.begin();
    const auto takeUpTo = [&](auto end) {
        const BitMap positions = qubitAt.then(map);
        std::vector<Operation> part;
        for (; done != end; ++done) part.push_back(relabelled(std::move(*done), positions));
        return part;
    };
    for (const auto [first, last] : runs) {
        if (done != operations.begin() + first) runUsually(takeUpTo(operations.begin() + first));
        runSpecially(takeUpTo(operations.begin() + last));
    }
    operations = takeUpTo(operations.end());
}

void runReversibleRuns(std::vector<Operation>& operations, Store& store, BitMap& map, FlushState& flush) {
    const auto runInTiles = [&](std::vector<Operation> part) {
        runInPasses(std::move(part), store, map, QubitOrder::any, flush);
    };
    takeRuns(operations, findReversibleRuns(operations, store), map, runInTiles, [&](std::vector<Operation> run) {
        if (flush.unfinished.empty() && tryReversibleRun(run, store))
            flush.untouched = {};
        else
            runInTiles(std::move(run));
    });
}

void runNarrow(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, FlushState& flush) {
    Controls& untouched = flush.untouched;
    if (!operations.empty() && untouched.mask != 0) {
        if (isWorthChecking(untouched, store) && (flush.isUntouchedCertain || isZeroOutside(untouched, store))) {
            operations = simplifyUntouched(std::move(operations), store, untouched);
            runLightCones(operations, store, flush);
        } else {
            untouched = {};
        }
    }
    if (store.takesFlips() && (untouched.mask & ~nonDiagonalQubitsOf(operations)) == 0)
        runReversibleRuns(operations, store, map, flush);
    runInPasses(std::move(operations), store, map, order, flush);
}

}  // namespace

void runOnStore(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, FlushState& flush) {
    takeRuns(
        operations, findButterflyRuns(operations, store), map,
        [&](std::vector<Operation> part) { runNarrow(std::move(part), store, map, QubitOrder::any, flush); },
        [&](std::vector<Operation> run) { runAsButterflies(std::move(run), store, flush); });
    runNarrow(std::move(operations), store, map, order, flush);
}

}  // namespace quest
