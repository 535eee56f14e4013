#include "core/planner/partition.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <optional>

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
    std::vector<int> items;
};

/// A beam holds sequences of equal cost. Where there are narrow groups, they cost two units and the others three.
class BeamSearch {
public:
    BeamSearch(const GroupRules& rules, int effort, PlanRandom& random)
        : rules_(rules),
          effort_(effort),
          numAttempts_(static_cast<int>(std::lround(std::sqrt(effort)))),
          unitsPerGroup_(rules.allowsNarrowGroups ? 3 : 1),
          random_(random) {}

    Partition run(std::span<const Footprint> items, int maxGroups) {
        beams_.push_front({start(items)});
        for (Index cost = 0; cost < Index{maxGroups} * unitsPerGroup_ && !hasFinished(); cost++) {
            const std::optional<Move> last = findLastMove();
            beams_.push_front(advance(last ? std::vector{*last} : findMoves()));
            if (std::ssize(beams_) > unitsPerGroup_) beams_.pop_back();
        }
        const Node& best = std::ranges::find_if(beams_, [](const Beam& beam) { return !beam.empty(); })->front();
        Partition result{{}, best.remaining.empty()};
        for (int step = best.step; step >= 0; step = steps_[step].parent)
            result.groups.push_back(std::move(steps_[step].group));
        std::ranges::reverse(result.groups);
        return result;
    }

private:
    using Beam = std::vector<Node>;

    Node start(std::span<const Footprint> items) {
        Node node{-1, rules_.anchors, 0, {items.begin(), items.end()}};
        hasFreeItems_ = std::ranges::any_of(items, &Footprint::isFree);
        if (!hasFreeItems_) return node;
        node.step = 0;
        takeFree(node, steps_.emplace_back().group);
        return node;
    }

    static void takeFree(Node& node, Group& group) {
        const std::size_t numEarlier = group.members.size();
        takeFreeItems(node.remaining, group.members);
        group.numFree = static_cast<int>(group.members.size() - numEarlier);
        node.progress += group.numFree;
    }

    [[nodiscard]] bool hasFinished() const { return !beams_[0].empty() && beams_[0].front().remaining.empty(); }

    [[nodiscard]] GroupRules rulesAfter(const Node& node) const {
        GroupRules rules = rules_;
        rules.anchors = node.anchors;
        return rules;
    }

    [[nodiscard]] std::optional<Move> findLastMove() const {
        std::optional<Move> best;
        if (rules_.maxLastSize == 0) return best;
        for (const Node& node : beams_[0]) {
            const GroupRules rules = rulesAfter(node);
            const Mask qubits = lastGroupFor(node.remaining, rules);
            if (qubits != 0 && (!best || countBits(qubits) < countBits(best->qubits)))
                best = {&node, qubits, 0, runnableItems(node.remaining, qubits, rules)};
        }
        return best;
    }

    void addMovesFrom(int numUnitsBack, int size, std::vector<Move>& moves) {
        if (numUnitsBack > std::ssize(beams_)) return;
        const Beam& beam = beams_[numUnitsBack - 1];
        for (const Node& node : beam) {
            GroupRules rules = rulesAfter(node);
            rules.size = size;
            const int numAttempts = std::min(effort_ / static_cast<int>(beam.size()), 2 * numAttempts_);
            for (const Mask qubits : proposeGroups(node.remaining, rules, numAttempts, random_)) {
                std::vector<int> items = runnableItems(node.remaining, qubits, rules);
                if (items.empty()) continue;
                Index progress = node.progress;
                for (const int item : items) progress += node.remaining[item].weight();
                moves.push_back({&node, qubits, progress, std::move(items)});
            }
        }
    }

    std::vector<Move> findMoves() {
        std::vector<Move> moves;
        addMovesFrom(unitsPerGroup_, rules_.size, moves);
        if (rules_.allowsNarrowGroups) addMovesFrom(unitsPerGroup_ - 1, rules_.size - 1, moves);
        std::ranges::stable_sort(moves, std::greater{}, &Move::progress);
        // Moves that reach the same progress with the same qubits almost always leave the same operations.
        const auto repeats = std::unique(moves.begin(), moves.end(), [](const Move& a, const Move& b) {
            return a.progress == b.progress && a.qubits == b.qubits;
        });
        moves.erase(repeats, moves.end());
        return moves;
    }

    /// Makes the best moves. One that finishes is the whole of the result.
    Beam advance(const std::vector<Move>& moves) {
        Beam next;
        for (const Move& move : moves) {
            Node node = makeMove(move);
            if (node.remaining.empty()) return {std::move(node)};
            next.push_back(std::move(node));
            if (std::ssize(next) >= effort_ / numAttempts_) break;
        }
        return next;
    }

    Node makeMove(const Move& move) {
        const std::vector<Footprint>& before = move.from->remaining;
        const Mask anchors = rules_.doAnchorsFollow ? move.qubits : rules_.anchors;
        Node node{static_cast<int>(steps_.size()), anchors, move.progress, {}};
        Group& group = steps_.emplace_back(Step{move.from->step, {move.qubits, {}}}).group;
        group.members.reserve(move.items.size());
        node.remaining.reserve(before.size() - move.items.size());
        auto next = before.begin();
        for (const int item : move.items) {
            node.remaining.insert(node.remaining.end(), next, before.begin() + item);
            next = before.begin() + item + 1;
            group.members.push_back(before[item].position);
        }
        node.remaining.insert(node.remaining.end(), next, before.end());
        if (hasFreeItems_) takeFree(node, group);
        return node;
    }

    GroupRules rules_;
    int effort_;
    int numAttempts_;
    int unitsPerGroup_;
    PlanRandom& random_;
    bool hasFreeItems_ = false;
    std::vector<Step> steps_;
    std::deque<Beam> beams_;  ///< The latest first.
};

}  // namespace

Partition searchGroups(std::span<const Footprint> items, const GroupRules& rules, int effort, int maxGroups,
                       PlanRandom& random) {
    const auto search = [&] { return BeamSearch(rules, effort, random).run(items, maxGroups); };
    PlanCache* const cache = PlanCache::current();
    if (cache == nullptr) return search();
    return cache->answer({{items.begin(), items.end()}, rules, effort, maxGroups, random}, random, search);
}

std::vector<Group> partition(std::span<const Footprint> items, const GroupRules& rules, int effort) {
    PlanRandom random;  // NOLINT(*-seed, cert-msc*): plans must be reproducible.
    return searchGroups(items, rules, effort, std::numeric_limits<int>::max(), random).groups;
}

}  // namespace quest
