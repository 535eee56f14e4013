#include "core/planner/passes.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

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

/// What each bit that a cluster adds to a tile costs in exchanges, as a share of a pass.
constexpr double costOfClusterBit = 0.3;

/// Swaps outside the tile need a cluster too, whose blocks wait for each other to start.
constexpr double costOfSwaps = 0.1;

/// Where the wires should be after a pass, and whether it swaps those outside its tile to get them there.
struct Aim {
    BitMap target;
    bool swapsOutside = false;
};

struct Plan {
    std::deque<Group> passes;
    bool isComplete = false;   ///< If not, the last pass only guides the choice of low wires before it.
    double cost = HUGE_VAL;    ///< In memory passes, with those that restore qubit order.
    bool endsInOrder = false;  ///< Whether no pass is spent only on that.
    std::deque<Aim> aims{};    ///< One for each pass, if it is complete.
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
          order_(order),
          flush_(flush),
          universe_(topUp((lowBits(store.spec().numBits) & ~flush.untouched.mask) | nonDiagonalQubitsOf(operations_) |
                              lowBits(shape_.numLowBits),
                          ~Mask{0}, shape_.usualBits())),
          placement_(home, universe_, shape_) {}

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
                if (!plan.isComplete || fresh.cost < plan.cost) plan = std::move(fresh);
            }
            runFirstPass(plan, numRun == 0);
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

    [[nodiscard]] double costOf(Mask tile, const BitMap& destination) const {
        return 1 + costOfClusterBit * (countBits(tile) - shape_.numBits) +
               (isSubset(destination.displaced(), tile) ? 0 : costOfSwaps);
    }

    /// Changing the low wires between passes saves passes, but restoring qubit order afterwards may cost more. So may
    /// the exchanges of larger tiles.
    Plan search(int effort) {
        const int size = shape_.usualBits();
        // Restoring order takes whole memory passes, which cost far more than passes that skip tiles of zeros.
        if (universe_ != lowBits(store_.spec().numBits)) return search(effort, size, false);
        Plan best = search(effort, size, true);
        if (!best.isComplete) return best;
        const auto offer = [&](Plan other) {
            if (other.cost <= best.cost) best = std::move(other);
        };
        if (!best.endsInOrder) offer(search(effort, size, false));
        if (size < shape_.mostBits() && best.passes.size() > 2 && effort >= firstSearchDivisor)
            offer(search(effort, size + 1, true));
        return best;
    }

    Plan search(int effort, int size, bool mayChangeLowWires) {
        const GroupRules rules{.universe = universe_,
                               .size = size,
                               .anchors = placement_.lowWires(),
                               .numAnchors = shape_.numLowBits,
                               .doAnchorsFollow = mayChangeLowWires,
                               .maxLastSize = shape_.maxClusterBits > 0 ? shape_.mostBits() : 0,
                               .lastQubits = goesHomeOnTheWay() ? placement_.homeLowWires() & universe_ : 0};
        Partition found = searchGroups(window_, rules, effort, horizon, random_);
        Plan plan{{std::make_move_iterator(found.groups.begin()), std::make_move_iterator(found.groups.end())},
                  found.isComplete && numSeen_ == std::ssize(operations_)};
        if (plan.isComplete) finishPlan(plan);
        return plan;
    }

    [[nodiscard]] bool goesHomeOnTheWay() const {
        return order_ == QubitOrder::restored && shape_.maxBitsToSwapOutside > 0;
    }

    /// Sets the aims, for a last pass that must hold the wires that belong at the low bits.
    void aimForHome(Plan& plan) const {
        std::vector<Mask> tiles(plan.passes.size());
        std::ranges::transform(plan.passes, tiles.begin(), &Group::qubits);
        if (const Mask low = placement_.homeLowWires(); !isSubset(low, tiles.back())) {
            tiles.push_back(topUp(low, tiles.back(), shape_.maxBitsToSwapOutside));
            plan.passes.push_back({tiles.back(), {}});
        }
        plan.aims.clear();
        for (const BitMap& target : placement_.wayBackFromHome(tiles)) plan.aims.push_back({target, true});
    }

    [[nodiscard]] Mask nonDiagonalQubitsIn(const Group& pass) const {
        Mask qubits = 0;
        for (const int member : pass.members) qubits |= operations_[member].nonDiagonalQubits();
        return qubits;
    }

    /// A pass that skips tiles of zeros swaps nothing outside its tile.
    BitMap rearrange(Placement& placement, Mask tile, Mask nextTile, const Aim& aim, Mask untouched) const {
        const bool swaps =
            aim.swapsOutside && countBits(tile) <= shape_.maxBitsToSwapOutside && isSubset(untouched, tile);
        return placement.rearrange(tile, nextTile, aim.target, swaps ? lowBits(store_.spec().numBits) & ~tile : 0);
    }

    /// Gives the last tile's spare places to restoring order, and finds the cost.
    void rehearse(Plan& plan, const std::vector<Mask>& nonDiagonal) const {
        plan.cost = 0;
        Placement placement = placement_;
        Mask untouched = flush_.untouched.mask;
        for (std::size_t k = 0; k < plan.passes.size(); k++) {
            Group& pass = plan.passes[k];
            const bool isLast = k + 1 == plan.passes.size();
            if (isLast) pass.qubits = placement.lastTile(nonDiagonal[k], order_ == QubitOrder::restored);
            const Mask tile = placement.positions()(pass.qubits);
            const BitMap destination =
                rearrange(placement, pass.qubits, isLast ? 0 : plan.passes[k + 1].qubits, plan.aims[k], untouched);
            untouched &= ~nonDiagonal[k];
            plan.cost += costOf(tile, destination);
        }
        const int numLater = order_ == QubitOrder::restored ? placement.numPassesToRestore() : 0;
        plan.cost += numLater;
        plan.endsInOrder = numLater == 0 && !plan.passes.back().members.empty();
    }

    void finishPlan(Plan& plan) const {
        plan.aims.assign(plan.passes.size(), {placement_.home()});
        if (goesHomeOnTheWay()) aimForHome(plan);
        std::vector<Mask> nonDiagonal;
        nonDiagonal.reserve(plan.passes.size());
        for (const Group& pass : plan.passes) nonDiagonal.push_back(nonDiagonalQubitsIn(pass));
        rehearse(plan, nonDiagonal);
        if (!goesHomeOnTheWay()) return;
        // A few of the passes can usually make all the swaps.
        for (std::size_t k = 0; k + 1 < plan.aims.size(); k++) {
            Aim& aim = plan.aims[k];
            const double before = plan.cost;
            aim.swapsOutside = false;
            rehearse(plan, nonDiagonal);
            if (plan.cost <= before) continue;
            aim.swapsOutside = true;
            rehearse(plan, nonDiagonal);
        }
    }

    void runFirstPass(Plan& plan, bool isAwaited) {
        const Group group = std::move(plan.passes.front());
        plan.passes.pop_front();

        Pass pass{placement_.positions()(group.qubits),
                  {},
                  {},
                  relabelled(flush_.untouched.within(~group.qubits), placement_.positions()),
                  relabelled(flush_.untouched.within(group.qubits), placement_.positions())};
        pass.isAwaited = isAwaited;
        pass.operations.reserve(group.members.size());
        for (const int member : group.members)
            pass.operations.push_back(relabelled(take(member), placement_.positions()));
        pass.destination =
            rearrange(placement_, group.qubits, plan.passes.empty() ? 0 : plan.passes.front().qubits,
                      plan.aims.empty() ? Aim{placement_.home()} : plan.aims.front(), flush_.untouched.mask);
        plan.cost -= costOf(pass.tile, pass.destination);
        if (!plan.aims.empty()) plan.aims.pop_front();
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
    QubitOrder order_;
    FlushState& flush_;  ///< Its untouched bits name wires until the run ends.
    Mask universe_;      ///< The wires to make tiles of. Wires that stay untouched are left out.
    Placement placement_;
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
