#include "core/planner/grouping.hpp"

#include <algorithm>
#include <array>

namespace quest {

namespace {

using MaskPerQubit = std::array<Mask, maxIndexBits>;

Mask unionOver(const MaskPerQubit& masks, Mask qubits) {
    Mask all = 0;
    for (const int qubit : BitsOf(qubits)) all |= masks[qubit];
    return all;
}

void addToEach(MaskPerQubit& masks, Mask qubits, Mask members) {
    for (const int qubit : BitsOf(qubits)) masks[qubit] |= members;
}

/// The operations that have been passed over, which later ones may overtake only by commuting with them.
struct Blockage {
    Mask moved = 0;
    Mask sensed = 0;

    [[nodiscard]] bool stops(const Footprint& item) const {
        return ((item.nonDiagonal & sensed) | (item.nonDiagonalInX & moved)) != 0;
    }
    [[nodiscard]] bool stopsAllOn(Mask qubits) const { return isSubset(qubits, moved & sensed); }
    void add(const Footprint& item) {
        moved |= item.nonDiagonal;
        sensed |= item.nonDiagonalInX;
    }
};

bool canGrowToGroup(Mask qubits, const GroupRules& rules) {
    return countBits(qubits) + std::max(0, rules.numAnchors - countBits(qubits & rules.anchors)) <= rules.size;
}

/// Operations of this total weight can run once these qubits are on chip.
struct Reward {
    Mask qubits;
    float weight;
};

/// An operation needs the qubits that it moves, and those needed by all that it cannot overtake.
std::vector<Reward> findRewards(std::span<const Footprint> items, const GroupRules& rules) {
    std::vector<Reward> rewards;
    MaskPerQubit neededToMove{};
    MaskPerQubit neededToSense{};
    std::array<std::size_t, maxIndexBits> lastReward{};
    Blockage blockage;
    for (const Footprint& item : items) {
        const Mask needs = blockage.stops(item) ? ~Mask{0}
                                                : item.nonDiagonal | unionOver(neededToMove, item.nonDiagonal) |
                                                      unionOver(neededToSense, item.nonDiagonalInX);
        if (!canGrowToGroup(needs, rules)) {
            blockage.add(item);
            if (isSubset(rules.universe, blockage.sensed)) break;
            continue;
        }
        addToEach(neededToMove, item.nonDiagonalInX, needs);
        addToEach(neededToSense, item.nonDiagonal, needs);
        if (item.nonDiagonal == 0) continue;
        std::size_t& last = lastReward[lowestBit(item.nonDiagonal)];
        if (last >= rewards.size() || rewards[last].qubits != needs) {
            last = rewards.size();
            rewards.push_back({needs, 0});
        }
        rewards[last].weight += static_cast<float>(item.weight());
    }
    return rewards;
}

/// Adds one qubit at a time: the one that brings the most weight nearest to running, give or take `noise`.
Mask grow(Mask qubits, std::vector<Reward>& rewards, const GroupRules& rules, float noise, PlanRandom& random) {
    for (;;) {
        std::erase_if(rewards, [&](const Reward& reward) {
            return isSubset(reward.qubits, qubits) || !canGrowToGroup(qubits | reward.qubits, rules);
        });
        if (rewards.empty()) return qubits;

        std::array<float, maxIndexBits> appeal{};
        Mask wanted = 0;
        for (const Reward& reward : rewards) {
            const Mask missing = reward.qubits & ~qubits;
            const int distance = countBits(missing);
            const float share = reward.weight / static_cast<float>(distance * distance);
            for (const int qubit : BitsOf(missing)) appeal[qubit] += share;
            wanted |= missing;
        }
        int best = lowestBit(wanted);
        for (const int qubit : BitsOf(wanted)) {
            appeal[qubit] *= 1 + noise * static_cast<float>(random() % 256) / 256;
            if (appeal[qubit] > appeal[best]) best = qubit;
        }
        qubits |= bit(best);
    }
}

/// Spare places go to qubits that the first operations read, since those then cost less.
Mask fill(Mask qubits, std::span<const Footprint> items, const GroupRules& rules) {
    const auto offer = [&](Mask candidates) {
        for (const int qubit : BitsOf(candidates & rules.universe & ~qubits))
            if (canGrowToGroup(qubits | bit(qubit), rules)) qubits |= bit(qubit);
    };
    for (const Footprint& item : items) {
        if (countBits(qubits) == rules.size) return qubits;
        offer(item.nonDiagonalInX);
    }
    offer(rules.anchors);
    offer(rules.universe);
    return qubits;
}

/// What a scan in order finds for one group: the movers to run, and the diagonals that nothing blocks.
struct Scan {
    std::vector<int> free;
    Mask reads = 0;  ///< By the movers, and by the diagonals that they cannot overtake.
    bool leavesMovers = false;
};

Scan scan(std::span<const Footprint> items, Mask qubits, const GroupRules& rules) {
    Scan result;
    MaskPerQubit readBeforeMoving{};
    Blockage blockage;
    Mask moved = 0;
    const bool isLimited = rules.maxOutsideReads < maxIndexBits;
    for (int k = 0; k < std::ssize(items) && !blockage.stopsAllOn(qubits); k++) {
        const Footprint& item = items[k];
        bool isFree = !blockage.stops(item) && isSubset(item.nonDiagonal, qubits);
        if (isFree && isLimited && item.nonDiagonal != 0) {
            const Mask reads = result.reads | item.nonDiagonalInX | unionOver(readBeforeMoving, item.nonDiagonal);
            isFree = countBits(reads & ~qubits) <= rules.maxOutsideReads;
            if (isFree) result.reads = reads;
        }
        if (!isFree) {
            blockage.add(item);
            continue;
        }
        if (isLimited && item.nonDiagonal == 0 && !(rules.areLeadingPairsFree && item.isLeadingPair(qubits, moved)))
            addToEach(readBeforeMoving, item.nonDiagonalInX & qubits, item.nonDiagonalInX);
        moved |= item.nonDiagonal;
        result.free.push_back(k);
    }
    result.leavesMovers = blockage.moved != 0;
    return result;
}

}  // namespace

Footprint footprintOf(const Operation& operation, int position) {
    Mask commutesWithX = 0;
    const std::vector<Complex>& m = operation.elements;
    if (operation.kind == Operation::Kind::pauli) commutesWithX = operation.string.x & ~operation.string.z;
    if (operation.kind == Operation::Kind::dense && m.size() == 4 && m[0] == m[3] && m[1] == m[2])
        commutesWithX = operation.nonDiagonalQubits();
    return {operation.nonDiagonalQubits(), operation.support() & ~commutesWithX, position};
}

std::vector<Footprint> footprintsOf(std::span<const Operation> operations) {
    std::vector<Footprint> items;
    items.reserve(operations.size());
    for (const Operation& operation : operations)
        items.push_back(footprintOf(operation, static_cast<int>(items.size())));
    return items;
}

std::vector<Mask> proposeGroups(std::span<const Footprint> items, const GroupRules& rules, int numAttempts,
                                PlanRandom& random) {
    if (countBits(rules.universe) == rules.size) return {rules.universe};
    const std::vector<Reward> rewards = findRewards(items, rules);
    std::vector<Reward> working;
    std::vector<Mask> groups;
    for (int attempt = 0; attempt < numAttempts; attempt++) {
        Mask start = countBits(rules.anchors) == rules.numAnchors ? rules.anchors : 0;
        if (attempt > 0 && !rewards.empty()) start |= rewards[random() % rewards.size()].qubits;
        working = rewards;
        const Mask group = fill(grow(start, working, rules, attempt > 0 ? 1 : 0, random), items, rules);
        if (std::ranges::find(groups, group) == groups.end()) groups.push_back(group);
    }
    // Rewards ignore the limit on reads, which may stop everything in those groups; the first operation always fits.
    if (rules.maxOutsideReads < maxIndexBits) groups.push_back(fill(items.front().nonDiagonal, items, rules));
    return groups;
}

std::vector<int> runnableItems(std::span<const Footprint> items, Mask qubits, const GroupRules& rules) {
    Scan found = scan(items, qubits, rules);

    // A diagonal that no mover here waits for can be left for a group that holds its qubits.
    std::vector<bool> isNeeded(found.free.size());
    Mask movedLater = 0;
    for (std::size_t k = found.free.size(); k-- > 0;) {
        const Footprint& item = items[found.free[k]];
        isNeeded[k] = item.nonDiagonal != 0 || (item.nonDiagonalInX & movedLater) != 0;
        movedLater |= item.nonDiagonal;
    }
    const bool isLastChance = movedLater == 0 || !found.leavesMovers;
    // But under a limit on reads, taking it now spares a later group.
    const bool isCostlyLater = rules.maxOutsideReads < maxIndexBits && !rules.areLeadingPairsFree;
    std::size_t numTaken = 0;
    for (std::size_t k = 0; k < found.free.size(); k++) {
        const Mask nonDiagonalInX = items[found.free[k]].nonDiagonalInX;
        const bool isWanted =
            isLastChance || isSubset(nonDiagonalInX, qubits) || (isCostlyLater && (nonDiagonalInX & qubits) != 0);
        if (!isNeeded[k]) {
            if (!isWanted || countBits((found.reads | nonDiagonalInX) & ~qubits) > rules.maxOutsideReads) continue;
            found.reads |= nonDiagonalInX;
        }
        found.free[numTaken++] = found.free[k];
    }
    found.free.resize(numTaken);
    return std::move(found.free);
}

}  // namespace quest
