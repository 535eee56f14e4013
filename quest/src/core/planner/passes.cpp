#include "core/planner/passes.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "core/base/errors.hpp"
#include "core/planner/partition.hpp"
#include "core/planner/placement.hpp"

namespace quest {

namespace {

/// A search sees this many operations and plans this many passes, which keeps planning linear in the circuit's length.
constexpr std::size_t windowSize = 2048;
constexpr int horizon = 32;

/// The device is idle until the first pass is known, so that search gets only a share of the effort.
constexpr int firstSearchDivisor = 8;

struct Plan {
    std::deque<Group> passes;
    bool isComplete = false;  ///< If not, the last pass only guides the choice of low wires before it.
    int numMemoryPasses = std::numeric_limits<int>::max();  ///< Those that restore qubit order included.
};

/// Operations that together touch no more memory than one pass are quicker one by one.
bool isCheaperUnfused(const Pass& pass) {
    double share = 0;
    for (const Operation& operation : pass.operations) share += std::ldexp(1.0, -countBits(operation.controls.mask));
    return std::ldexp(share, countBits(pass.occupied.mask)) <= 1 && pass.operations.size() <= 4 &&
           pass.destination.isIdentity();
}

class PassRunner {
public:
    PassRunner(std::vector<Operation> operations, Store& store, const BitMap& home, QubitOrder order,
               Controls untouched)
        : operations_(std::move(operations)),
          store_(store),
          shape_(store.tileShape()),
          placement_(home, shape_),
          order_(order),
          untouched_(untouched),
          universe_(topUp((lowBits(store.spec().numBits) & ~untouched.mask) | nonDiagonalQubitsOf(operations_) |
                              lowBits(shape_.numLowBits),
                          ~Mask{0}, shape_.numBits)) {}

    /// Returns each wire's index bit.
    BitMap run(std::vector<Operation>* unfinished) {
        if (unfinished != nullptr && !unfinished->empty()) return stopEarly(*unfinished);
        const int effort = planningEffort(store_.spec());
        const bool isWorthSecondSearch = effort >= 2 * firstSearchDivisor;
        Plan plan;
        for (int numRun = 0; refillWindow(); numRun++) {
            if (unfinished != nullptr && isInterrupted()) return stopEarly(*unfinished);
            const bool isExhausted = !plan.isComplete && plan.passes.size() < 2;
            if (isExhausted || (numRun == 1 && isWorthSecondSearch)) {
                Plan fresh = search(numRun == 0 && isWorthSecondSearch ? effort / firstSearchDivisor : effort);
                if (!plan.isComplete || fresh.numMemoryPasses < plan.numMemoryPasses) plan = std::move(fresh);
            }
            runFirstPass(plan);
        }
        if (order_ == QubitOrder::restored) placement_.goHome(store_);
        return placement_.positions();
    }

private:
    BitMap stopEarly(std::vector<Operation>& unfinished) {
        const auto keep = [&](int k) {
            unfinished.push_back(relabelled(std::move(operations_[k]), placement_.positions()));
        };
        for (const Footprint& item : window_) keep(item.position);
        for (int k = numSeen_; k < std::ssize(operations_); k++) keep(k);
        return placement_.positions();
    }

    bool refillWindow() {
        for (; window_.size() < windowSize && numSeen_ < std::ssize(operations_); numSeen_++)
            window_.push_back(footprintOf(operations_[numSeen_], numSeen_));
        return !window_.empty();
    }

    /// Changing the low wires between passes saves passes, but may cost more memory passes to restore order than it
    /// saves.
    Plan search(int effort) {
        // Those memory passes would cost far more than passes that skip tiles.
        if (universe_ != lowBits(store_.spec().numBits)) return search(effort, false);
        Plan changing = search(effort, true);
        if (!changing.isComplete || changing.numMemoryPasses == std::ssize(changing.passes)) return changing;
        Plan fixed = search(effort, false);
        return std::move(fixed.numMemoryPasses <= changing.numMemoryPasses ? fixed : changing);
    }

    Plan search(int effort, bool mayChangeLowWires) {
        const GroupRules rules{.universe = universe_,
                               .size = shape_.numBits,
                               .anchors = placement_.lowWires(),
                               .numAnchors = shape_.numLowBits,
                               .doAnchorsFollow = mayChangeLowWires};
        Partition found = searchGroups(window_, rules, effort, horizon, random_);
        Plan plan{{std::make_move_iterator(found.groups.begin()), std::make_move_iterator(found.groups.end())},
                  found.isComplete && numSeen_ == std::ssize(operations_)};
        if (plan.isComplete) finishPlan(plan);
        return plan;
    }

    /// Gives the last tile's spare places to restoring order, and counts the memory passes.
    void finishPlan(Plan& plan) const {
        Placement placement = placement_;
        for (std::size_t k = 0; k + 1 < plan.passes.size(); k++)
            placement.rearrange(plan.passes[k].qubits, plan.passes[k + 1].qubits);
        Group& last = plan.passes.back();
        Mask moved = 0;
        for (const int member : last.members) moved |= operations_[member].nonDiagonalQubits();
        last.qubits = placement.lastTile(moved);
        placement.rearrange(last.qubits, 0);
        plan.numMemoryPasses = static_cast<int>(plan.passes.size()) +
                               (order_ == QubitOrder::restored ? placement.numPassesToRestore() : 0);
    }

    void runFirstPass(Plan& plan) {
        const Group group = std::move(plan.passes.front());
        plan.passes.pop_front();
        plan.numMemoryPasses--;

        Pass pass{placement_.positions()(group.qubits),
                  {},
                  {},
                  relabelled(untouched_.within(~group.qubits), placement_.positions())};
        for (const int member : group.members) untouched_ = untouched_.within(~operations_[member].nonDiagonalQubits());
        pass.operations.reserve(group.members.size());
        for (const int member : group.members)
            pass.operations.push_back(relabelled(std::move(operations_[member]), placement_.positions()));
        pass.destination = placement_.rearrange(group.qubits, plan.passes.empty() ? 0 : plan.passes.front().qubits);
        std::erase_if(window_,
                      [&](const Footprint& item) { return std::ranges::binary_search(group.members, item.position); });

        if (isCheaperUnfused(pass))
            for (const Operation& operation : pass.operations) store_.apply(operation);
        else
            store_.run(pass);
    }

    std::vector<Operation> operations_;
    Store& store_;
    TileShape shape_;
    Placement placement_;
    QubitOrder order_;
    Controls untouched_;
    Mask universe_;                  ///< The wires that tiles are made of, which leave out those that stay untouched.
    std::vector<Footprint> window_;  ///< The earliest operations that have not run.
    int numSeen_ = 0;
    PlanRandom random_;
};

}  // namespace

int planningEffort(const StoreSpec& store) {
    // At these sizes a pass takes about a hundred times as long as one try. More than 128 tries rarely find more.
    const int breakEvenBits = store.device == Device::gpu ? 23 : 17;
    return 1 << std::clamp(store.numBits - breakEvenBits, 0, 7);
}

void runInPasses(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order) {
    map = map.then(PassRunner(std::move(operations), store, map.inverse(), order, {}).run(nullptr));
}

void runInPasses(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, FlushState& flush) {
    const Controls remaining = flush.untouched.within(~nonDiagonalQubitsOf(operations));
    const BitMap positions =
        PassRunner(std::move(operations), store, map.inverse(), order, flush.untouched).run(&flush.unfinished);
    map = map.then(positions);
    flush.untouched = relabelled(remaining, positions);
}

}  // namespace quest
