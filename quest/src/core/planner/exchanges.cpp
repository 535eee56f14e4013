/** @file
 * The outermost level of planning: a rank's own index bits are the tile, and an exchange changes the qubits in it.
 */
#include <algorithm>
#include <tuple>
#include <utility>

#include "core/backend/shard.hpp"
#include "core/planner/partition.hpp"
#include "core/planner/passes.hpp"

namespace quest {

namespace {

/// A search sees this many operations, and looks this many exchanges ahead.
constexpr std::size_t windowSize = 4096;
constexpr int horizon = 8;

/// An exchange costs about as much as this many passes, so its search gets that much more effort.
constexpr int passesPerExchange = 16;
constexpr int maxEffort = 128;

/// A wire is an index bit as it was when planning began, and its home is the bit of its qubit's own number.
class RankRunner {
public:
    RankRunner(std::vector<Operation> operations, Shard& shard, const BitMap& map)
        : operations_(std::move(operations)), shard_(shard), numLocal_(shard.spec().numBits), home_(map.inverse()) {
        for (const Operation& operation : operations_)
            waiting_.push_back(footprintOf(operation, static_cast<int>(waiting_.size())));
    }

    [[nodiscard]] const BitMap& positions() const { return positions_; }

    void run(QubitOrder order) {
        shard_.agreeOnTile();
        if (numLocal_ < maxOperationTargets)
            runOneByOne();
        else
            runInGroups(order);
        if (order == QubitOrder::any) return;
        std::vector<int> wires;
        for (const int position : BitsOf(shard_.rankBits())) wires.push_back(home_.inverse()[position]);
        placeOnRankBits(wires);
        runLocally({}, order);
    }

    /// Takes the wires off the rank bits.
    void fetch(Mask wires) {
        Mask arriving = positions_(wires) & shard_.rankBits();
        if (arriving == 0) return;
        Mask leaving = chooseLeavers(localWires() & ~wires, countBits(arriving));
        BitMap pairs;
        for (const bool isGoingHome : {true, false})
            for (const int wire : BitsOf(leaving)) {
                const int position = isGoingHome ? home_[wire] : lowestBit(arriving);
                if (!hasBit(arriving, position)) continue;
                pairs.swapImages(positions_[wire], position);
                arriving &= ~bit(position);
                leaving &= ~bit(wire);
            }
        exchange(pairs);
    }

    /// Puts wires[k] at rank bit k. One exchange is enough, unless a wire displaces one that needs another rank bit.
    void placeOnRankBits(const std::vector<int>& wires) {
        for (;;) {
            BitMap pairs;
            for (int k = 0; k < std::ssize(wires); k++) {
                const int from = positions_[wires[k]];
                const int to = numLocal_ + k;
                if (pairs[from] == from && pairs[to] == to) pairs.swapImages(from, to);
            }
            if (pairs.isIdentity()) return;
            exchange(pairs);
        }
    }

private:
    [[nodiscard]] Mask localWires() const { return positions_.inverse()(shard_.localBits()); }

    void exchange(const BitMap& pairs) {
        shard_.exchange(pairs);
        positions_ = positions_.then(pairs);
    }

    /// Chooses the wires to send to rank bits: those whose next use is furthest away. Ties go to wires whose home is a
    /// rank bit, and then to the highest wires, whose amplitudes lie in the longest runs.
    [[nodiscard]] Mask chooseLeavers(Mask candidates, int count) const {
        for (const Footprint& item : waiting_) {
            const Mask needed = candidates & item.nonDiagonal;
            candidates &= ~depositBits(lowBits(countBits(candidates) - count), needed);
        }
        const auto rankOf = [&](int wire) { return std::tuple(home_[wire] >= numLocal_, positions_[wire]); };
        while (countBits(candidates) > count) {
            int staying = lowestBit(candidates);
            for (const int wire : BitsOf(candidates))
                if (rankOf(wire) < rankOf(staying)) staying = wire;
            candidates &= ~bit(staying);
        }
        return candidates;
    }

    /// Serves shares that are too small for passes.
    void runOneByOne() {
        for (const Operation& operation : operations_) {
            if (countBits(operation.nonDiagonalQubits()) > numLocal_) {
                shard_.applyGathered(relabelled(operation, positions_));
                continue;
            }
            fetch(operation.nonDiagonalQubits());
            shard_.apply(relabelled(operation, positions_));
        }
    }

    void runInGroups(QubitOrder order) {
        const GroupRules rules{.universe = shard_.localBits() | shard_.rankBits(), .size = numLocal_};
        while (!waiting_.empty()) {
            std::vector<Operation> group = take(runnableItems(waiting_, localWires(), rules));
            runLocally(std::move(group), waiting_.empty() ? order : QubitOrder::any);
            if (!waiting_.empty()) fetch(nextWires(rules));
        }
    }

    /// The non-diagonal wires of the next group.
    Mask nextWires(const GroupRules& rules) {
        const std::span<const Footprint> window = std::span(waiting_).first(std::min(waiting_.size(), windowSize));
        const int effort =
            window.size() == 1 ? 1 : std::min(passesPerExchange * planningEffort(shard_.spec()), maxEffort);
        const Partition found = searchGroups(window, rules, effort, horizon, random_);
        Mask wires = 0;
        for (const int member : found.groups.front().members) wires |= operations_[member].nonDiagonalQubits();
        return wires;
    }

    /// Removes these items from those that wait, and gives their operations, on index bits.
    std::vector<Operation> take(const std::vector<int>& items) {
        constexpr int taken = -1;
        std::vector<Operation> group;
        group.reserve(items.size());
        for (const int item : items)
            group.push_back(
                relabelled(std::move(operations_[std::exchange(waiting_[item].position, taken)]), positions_));
        std::erase_if(waiting_, [](const Footprint& item) { return item.position == taken; });
        return group;
    }

    /// The local bit at which each local bit's wire should wait. A wire whose home is a rank bit waits, if it can, at
    /// the home of the wire on that rank bit, so that exchanging the two puts both in place.
    [[nodiscard]] BitMap localHomes() const {
        const BitMap occupant = positions_.inverse();
        const BitMap toHome = occupant.then(home_);
        const Mask local = shard_.localBits();
        Mask vacant = local & ~toHome(local);
        Mask guests = local & ~toHome.inverse()(local);
        BitMap homes;
        for (const int position : BitsOf(local & ~guests)) homes.assign(position, toHome[position]);
        for (const bool isChoosy : {true, false})
            for (const int position : BitsOf(guests)) {
                const int wish = isChoosy ? toHome[toHome[position]] : lowestBit(vacant);
                if (!hasBit(vacant, wish)) continue;
                homes.assign(position, wish);
                vacant &= ~bit(wish);
                guests &= ~bit(position);
            }
        return homes;
    }

    void runLocally(std::vector<Operation> group, QubitOrder order) {
        const BitMap homes = localHomes();
        if (group.empty() && (order == QubitOrder::any || homes.isIdentity())) return;
        BitMap map = homes.inverse();
        FlushState flush{.isInterruptible = false};  // A rank that stopped early would leave the others waiting.
        runInPasses(std::move(group), shard_, map, order, flush);
        positions_ = positions_.then(homes.then(map));
    }

    std::vector<Operation> operations_;
    Shard& shard_;
    int numLocal_;
    BitMap home_;
    BitMap positions_;
    std::vector<Footprint> waiting_;
    PlanRandom random_;
};

}  // namespace

void runOnRanks(std::vector<Operation> operations, Shard& shard, BitMap& map, QubitOrder order) {
    RankRunner runner(std::move(operations), shard, map);
    runner.run(order);
    map = map.then(runner.positions());
}

void makeLocal(Mask qubits, Shard& shard, BitMap& map) {
    RankRunner runner({}, shard, map);
    runner.fetch(map(qubits));
    map = map.then(runner.positions());
}

void splitOn(const std::vector<int>& qubits, Shard& shard, BitMap& map) {
    std::vector<int> wires(qubits.size());
    std::ranges::transform(qubits, wires.begin(), [&](int qubit) { return map[qubit]; });
    RankRunner runner({}, shard, map);
    runner.placeOnRankBits(wires);
    map = map.then(runner.positions());
}

}  // namespace quest
