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
struct Blockage : Footprint {
    [[nodiscard]] bool stops(const Footprint& item) const { return !commutesWith(item); }
    [[nodiscard]] bool stopsAllOn(Mask qubits) const { return isSubset(qubits, nonDiagonal & nonDiagonalInX); }
};

bool canGrowToGroup(Mask qubits, const GroupRules& rules) {
    return countBits(qubits) + std::max(0, rules.numAnchors - countBits(qubits & rules.anchors)) <= rules.size;
}

/// Operations of this total weight can run once these qubits are on chip.
struct Reward {
    Mask qubits;
    float weight;
};

/// An operation needs its non-diagonal qubits on chip, and the qubits of every operation that it cannot overtake.
std::vector<Reward> findRewards(std::span<const Footprint> items, const GroupRules& rules) {
    std::vector<Reward> rewards;
    MaskPerQubit neededIfNonDiagonal{};
    MaskPerQubit neededIfNonDiagonalInX{};
    std::array<std::size_t, maxIndexBits> lastReward{};
    Blockage blockage;
    for (const Footprint& item : items) {
        const Mask needs = blockage.stops(item) ? ~Mask{0}
                                                : item.nonDiagonal | unionOver(neededIfNonDiagonal, item.nonDiagonal) |
                                                      unionOver(neededIfNonDiagonalInX, item.nonDiagonalInX);
        if (!canGrowToGroup(needs, rules)) {
            blockage.add(item);
            if (isSubset(rules.universe, blockage.nonDiagonalInX)) break;
            continue;
        }
        addToEach(neededIfNonDiagonal, item.nonDiagonalInX, needs);
        addToEach(neededIfNonDiagonalInX, item.nonDiagonal, needs);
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

/// Spare places go to the diagonal qubits of the first operations, which then cost less.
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

/// What a scan in order finds for one group: the non-diagonal operations to run, and the diagonals that nothing blocks.
struct Scan {
    std::vector<int> free;
    Mask consulted = 0;  ///< Footprint::nonDiagonalInX of those operations, and of the diagonals they cannot overtake.
    bool leavesNonDiagonals = false;
};

Scan scan(std::span<const Footprint> items, Mask qubits, const GroupRules& rules) {
    Scan result;
    MaskPerQubit consultedBefore{};
    Blockage blockage;
    Mask nonDiagonalSoFar = 0;
    const bool isLimited = rules.maxOutsideQubits < maxIndexBits;
    for (int k = 0; k < std::ssize(items) && !blockage.stopsAllOn(qubits); k++) {
        const Footprint& item = items[k];
        bool isFree = !blockage.stops(item) && isSubset(item.nonDiagonal, qubits);
        if (isFree && isLimited && item.nonDiagonal != 0) {
            const Mask consulted =
                result.consulted | item.nonDiagonalInX | unionOver(consultedBefore, item.nonDiagonal);
            isFree = countBits(consulted & ~qubits) <= rules.maxOutsideQubits;
            if (isFree) result.consulted = consulted;
        }
        if (!isFree) {
            blockage.add(item);
            continue;
        }
        if (isLimited && item.nonDiagonal == 0 &&
            !(rules.areLeadingPairsFree && item.isLeadingPair(qubits, nonDiagonalSoFar)))
            addToEach(consultedBefore, item.nonDiagonalInX & qubits, item.nonDiagonalInX);
        nonDiagonalSoFar |= item.nonDiagonal;
        result.free.push_back(k);
    }
    result.leavesNonDiagonals = blockage.nonDiagonal != 0;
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
    // Rewards ignore the limit on outside qubits, so those groups may run nothing. The first operation always fits.
    if (rules.maxOutsideQubits < maxIndexBits && countBits(items.front().nonDiagonal) <= rules.size)
        groups.push_back(fill(items.front().nonDiagonal, items, rules));
    return groups;
}

std::vector<int> runnableItems(std::span<const Footprint> items, Mask qubits, const GroupRules& rules) {
    Scan found = scan(items, qubits, rules);

    // A diagonal that no non-diagonal operation here waits for can be left for a group that holds its qubits.
    std::vector<bool> isNeeded(found.free.size());
    Mask nonDiagonalLater = 0;
    for (std::size_t k = found.free.size(); k-- > 0;) {
        const Footprint& item = items[found.free[k]];
        isNeeded[k] = item.nonDiagonal != 0 || (item.nonDiagonalInX & nonDiagonalLater) != 0;
        nonDiagonalLater |= item.nonDiagonal;
    }
    const bool isLastChance = nonDiagonalLater == 0 || !found.leavesNonDiagonals;
    // But under a limit on outside qubits, taking it now spares a later group.
    const bool isCostlyLater = rules.maxOutsideQubits < maxIndexBits && !rules.areLeadingPairsFree;
    std::size_t numTaken = 0;
    for (std::size_t k = 0; k < found.free.size(); k++) {
        const Mask nonDiagonalInX = items[found.free[k]].nonDiagonalInX;
        const bool isWanted =
            isLastChance || isSubset(nonDiagonalInX, qubits) || (isCostlyLater && (nonDiagonalInX & qubits) != 0);
        if (!isNeeded[k]) {
            if (!isWanted || countBits((found.consulted | nonDiagonalInX) & ~qubits) > rules.maxOutsideQubits) continue;
            found.consulted |= nonDiagonalInX;
        }
        found.free[numTaken++] = found.free[k];
    }
    found.free.resize(numTaken);
    return std::move(found.free);
}

void takeFreeItems(std::vector<Footprint>& items, std::vector<int>& positions) {
    Blockage blockage;
    std::size_t numKept = 0;
    for (const Footprint& item : items) {
        if (item.isFree && !blockage.stops(item)) {
            positions.push_back(item.position);
        } else {
            blockage.add(item);
            items[numKept++] = item;
        }
    }
    items.resize(numKept);
}

Mask lastGroupFor(std::span<const Footprint> items, const GroupRules& rules) {
    Mask qubits = rules.lastQubits;
    for (const Footprint& item : items) {
        qubits |= item.nonDiagonal;
        if (countBits(qubits) > rules.maxLastSize) return 0;
    }
    qubits |= topUp(qubits & rules.anchors, rules.anchors, rules.numAnchors);
    if (countBits(qubits) > rules.maxLastSize) return 0;
    return countBits(qubits) < rules.size ? fill(qubits, items, rules) : qubits;
}

}  // namespace quest
