#include "core/planner/partition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/planner/plan_cache.hpp"

namespace quest {

namespace {

/// A sequence of groups, as its last group and a link to the sequence before.
struct Step {
    int parent = -1;
    Group group;
};

/// Where a sequence of groups has led.
struct Node {
    int step = -1;
    Mask anchors = 0;
    Index progress = 0;
    std::vector<Footprint> remaining;
};

struct Move {
    const Node* from;
    Mask qubits;
    Index progress;
    bool finishes;
    std::vector<int> items;
};

std::vector<Move> findMoves(const std::vector<Node>& beam, GroupRules rules, int numAttempts, PlanRandom& random) {
    std::vector<Move> moves;
    for (const Node& node : beam) {
        rules.anchors = node.anchors;
        for (const Mask qubits : proposeGroups(node.remaining, rules, numAttempts, random)) {
            std::vector<int> items = runnableItems(node.remaining, qubits, rules);
            if (items.empty()) continue;
            Index progress = node.progress;
            for (const int item : items) progress += node.remaining[item].weight();
            moves.push_back({&node, qubits, progress, items.size() == node.remaining.size(), std::move(items)});
        }
    }
    std::ranges::stable_sort(moves, std::greater{}, &Move::progress);
    // Moves that reach the same progress with the same qubits almost always leave the same operations.
    const auto repeats = std::unique(moves.begin(), moves.end(), [](const Move& a, const Move& b) {
        return a.progress == b.progress && a.qubits == b.qubits;
    });
    moves.erase(repeats, moves.end());
    return moves;
}

Node makeMove(const Move& move, const GroupRules& rules, std::vector<Step>& steps) {
    const std::vector<Footprint>& before = move.from->remaining;
    Node node{static_cast<int>(steps.size()), rules.doAnchorsFollow ? move.qubits : rules.anchors, move.progress, {}};
    Group& group = steps.emplace_back(Step{move.from->step, {move.qubits, {}}}).group;
    group.members.reserve(move.items.size());
    node.remaining.reserve(before.size() - move.items.size());
    auto next = before.begin();
    for (const int item : move.items) {
        node.remaining.insert(node.remaining.end(), next, before.begin() + item);
        next = before.begin() + item + 1;
        group.members.push_back(before[item].position);
    }
    node.remaining.insert(node.remaining.end(), next, before.end());
    return node;
}

Partition beamSearch(std::span<const Footprint> items, const GroupRules& rules, int effort, int maxGroups,
                     PlanRandom& random) {
    const int numAttempts = static_cast<int>(std::lround(std::sqrt(effort)));
    const int width = std::max(1, effort / numAttempts);
    std::vector<Step> steps;
    std::vector<Node> beam{{-1, rules.anchors, 0, {items.begin(), items.end()}}};
    for (int depth = 0; depth < maxGroups && !beam.front().remaining.empty(); depth++) {
        const int numPerNode = effort / static_cast<int>(beam.size());
        const std::vector<Move> moves = findMoves(beam, rules, std::min(numPerNode, 2 * numAttempts), random);
        std::vector<Node> next;
        for (const Move& move : moves) {
            next.push_back(makeMove(move, rules, steps));
            if (move.finishes || std::ssize(next) == width) break;
        }
        beam = std::move(next);
    }

    Partition result{{}, beam.front().remaining.empty()};
    for (int step = beam.front().step; step >= 0; step = steps[step].parent)
        result.groups.push_back(std::move(steps[step].group));
    std::ranges::reverse(result.groups);
    return result;
}

}  // namespace

Partition searchGroups(std::span<const Footprint> items, const GroupRules& rules, int effort, int maxGroups,
                       PlanRandom& random) {
    const auto search = [&] { return beamSearch(items, rules, effort, maxGroups, random); };
    PlanCache* const cache = PlanCache::current();
    if (cache == nullptr) return search();
    return cache->answer({{items.begin(), items.end()}, rules, effort, maxGroups, random}, random, search);
}

std::vector<Group> partition(std::span<const Operation> operations, const GroupRules& rules, int effort) {
    const std::vector<Footprint> items = footprintsOf(operations);
    PlanRandom random;  // NOLINT(*-seed, cert-msc*): plans must be reproducible.
    return searchGroups(items, rules, effort, std::numeric_limits<int>::max(), random).groups;
}

}  // namespace quest
