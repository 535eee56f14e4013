#include "core/planner/reversible.hpp"

#include <algorithm>
#include <optional>

#include "core/planner/partition.hpp"

namespace quest {

namespace {

/// Store::tryFlips costs about three passes, and cutting a run out of its circuit about one more.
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

/// Sorts the images with flips that each exchange two of them. In reverse, those flips are the operation.
void appendFlips(const Operation& operation, std::vector<int> images, std::vector<Flip>& flips) {
    const Targets& targets = operation.targets;
    const auto numEarlier = std::ssize(flips);
    for (int state = 0; state < std::ssize(images); state++) {
        // Setting bits before clearing any keeps the image away from the lower states, which are settled.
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

bool takesManyPasses(std::span<const Operation> run, const Store& store) {
    if (std::ssize(run) <= breakEvenPasses) return false;
    const TileShape shape = store.tileShape();
    const GroupRules rules{.universe = lowBits(store.spec().numBits),
                           .size = shape.numBits,
                           .anchors = lowBits(shape.numLowBits),
                           .numAnchors = shape.numLowBits,
                           .doAnchorsFollow = true};
    PlanRandom random;  // NOLINT(*-seed, cert-msc*): plans must be reproducible.
    return !searchGroups(footprintsOf(run), rules, 1, breakEvenPasses, random).isComplete;
}

}  // namespace

std::vector<ReversibleRun> findReversibleRuns(std::span<const Operation> operations, const Store& store) {
    std::vector<ReversibleRun> runs;
    for (Index first = 0, last = 0; first < std::ssize(operations); first = ++last) {
        while (last < std::ssize(operations) && permutationOf(operations[last])) last++;
        if (takesManyPasses(operations.subspan(first, last - first), store)) runs.push_back({first, last});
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

}  // namespace quest
