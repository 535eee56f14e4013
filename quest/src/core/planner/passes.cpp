#include "core/planner/passes.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "core/backend/costs.hpp"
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
    int numMemoryPasses = std::numeric_limits<int>::max();  ///< Includes those that restore qubit order.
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
    PassRunner(std::vector<Operation> operations, Store& store, const BitMap& home, QubitOrder order, FlushState& flush)
        : operations_(std::move(operations)),
          store_(store),
          shape_(store.tileShape()),
          placement_(home, shape_),
          order_(order),
          flush_(flush),
          universe_(topUp((lowBits(store.spec().numBits) & ~flush.untouched.mask) | nonDiagonalQubitsOf(operations_) |
                              lowBits(shape_.numLowBits),
                          ~Mask{0}, shape_.numBits)) {}

    /// Returns each wire's index bit.
    BitMap run() {
        if (!flush_.unfinished.empty()) return stopEarly();
        const int effort = planningEffort(store_.spec());
        const bool isWorthSecondSearch = effort >= 2 * firstSearchDivisor;
        Plan plan;
        for (int numRun = 0; refillWindow(); numRun++) {
            if (flush_.isInterruptible && isInterrupted()) return stopEarly();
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
    /// Takes an operation out of the list. Its non-diagonal qubits no longer count as untouched.
    Operation take(int position) {
        flush_.untouched = flush_.untouched.within(~operations_[position].nonDiagonalQubits());
        return std::move(operations_[position]);
    }

    BitMap stopEarly() {
        const auto keep = [&](int k) { flush_.unfinished.push_back(relabelled(take(k), placement_.positions())); };
        for (const Footprint& item : window_) keep(item.position);
        for (int k = numSeen_; k < std::ssize(operations_); k++) keep(k);
        return placement_.positions();
    }

    bool refillWindow() {
        for (; window_.size() < windowSize && numSeen_ < std::ssize(operations_); numSeen_++)
            window_.push_back(footprintOf(operations_[numSeen_], numSeen_));
        return !window_.empty();
    }

    /// Changing the low wires between passes saves passes, but restoring qubit order afterwards may cost more.
    Plan search(int effort) {
        // Restoring order takes whole memory passes, which cost far more than passes that skip tiles of zeros.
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
        Mask nonDiagonal = 0;
        for (const int member : last.members) nonDiagonal |= operations_[member].nonDiagonalQubits();
        last.qubits = placement.lastTile(nonDiagonal);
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
                  relabelled(flush_.untouched.within(~group.qubits), placement_.positions())};
        pass.operations.reserve(group.members.size());
        for (const int member : group.members)
            pass.operations.push_back(relabelled(take(member), placement_.positions()));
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
    FlushState& flush_;              ///< Its untouched bits name wires until the run ends.
    Mask universe_;                  ///< The wires to make tiles of. Wires that stay untouched are left out.
    std::vector<Footprint> window_;  ///< The earliest operations that have not run.
    int numSeen_ = 0;
    PlanRandom random_;
};

}  // namespace

int planningEffort(const StoreSpec& store) {
    // More than 2^7 tries rarely find a better plan.
    return 1 << std::clamp(store.numBits - costsOf(store.device).searchBits, 0, 7);
}

bool takesMorePassesThan(int numPasses, std::span<const Operation> operations, const Store& store) {
    if (std::ssize(operations) <= numPasses) return false;
    const TileShape shape = store.tileShape();
    const GroupRules rules{.universe = lowBits(store.spec().numBits),
                           .size = shape.numBits,
                           .anchors = lowBits(shape.numLowBits),
                           .numAnchors = shape.numLowBits,
                           .doAnchorsFollow = true};
    PlanRandom random;  // NOLINT(*-seed, cert-msc*): plans must be reproducible.
    return !searchGroups(footprintsOf(operations), rules, 1, numPasses, random).isComplete;
}

void runInPasses(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, FlushState& flush) {
    const BitMap positions = PassRunner(std::move(operations), store, map.inverse(), order, flush).run();
    map = map.then(positions);
    flush.untouched = relabelled(flush.untouched, positions);
}

}  // namespace quest
