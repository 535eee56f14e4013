#include "core/planner/untouched.hpp"

#include <algorithm>
#include <utility>

#include "core/backend/state_kernels.hpp"
#include "core/operations/matrix.hpp"
#include "core/operations/specialisation.hpp"
#include "core/planner/partition.hpp"
#include "core/planner/passes.hpp"
#include "core/planner/queue.hpp"

namespace quest {

namespace {

constexpr int minUntouchedBits = 3;

void flipUntouched(int target, Store& store, Controls& untouched) {
    Operation flip = flipOf(target, untouched.within(~bit(target)));
    flip.numGates = 0;
    store.apply(flip);
    untouched.values ^= bit(target);
}

}  // namespace

bool isWorthChecking(Controls untouched, const Store& store) {
    // On a small register, the check's launches take longer than the passes.
    const int numTileBits = store.tileShape().numBits;
    const int minBits = store.spec().device == Device::gpu ? std::min(2 * numTileBits + 1, 24) : numTileBits + 2;
    return countBits(untouched.mask) >= minUntouchedBits && store.spec().numBits >= minBits;
}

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

std::vector<Operation> simplifyUntouched(std::vector<Operation> operations, Store& store, Controls& untouched) {
    Controls current = untouched;
    Mask flipped = 0;
    int numGates = 0;  // Skipped gates are credited to the next that is kept.
    Queue queue;
    for (Operation& operation : operations) {
        numGates = std::min(numGates + operation.numGates, Queue::maxCountedGates);
        const Mask moves = operation.moves();
        std::optional<Operation> kept = specialised(std::move(operation), current.within(~moves));
        if (!kept) continue;
        if (isFlip(*kept) && kept->controls.mask == 0 && isSubset(moves, current.mask)) {
            flipped ^= moves;
            current.values ^= moves;
            continue;
        }
        kept->numGates = std::exchange(numGates, 0);
        current = current.within(~moves);
        queue.push(std::move(*kept));
    }
    for (const int target : BitsOf(flipped)) flipUntouched(target, store, untouched);
    return queue.take();
}

std::vector<Operation> takeLightCone(std::vector<Operation>& operations, Mask untouched, int numOutside,
                                     const Store& store) {
    const TileShape shape = store.tileShape();
    const Mask all = lowBits(store.spec().numBits);
    const Mask anchors = (all & ~untouched) | lowBits(shape.numLowBits);
    const GroupRules rules{
        .universe = all, .size = countBits(all) - numOutside, .anchors = anchors, .numAnchors = countBits(anchors)};
    if (rules.size < std::max(shape.numBits, rules.numAnchors) ||
        countBits(anchors | movedBy(operations)) <= rules.size)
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

}  // namespace quest
