/** @file
 * Defers operations on a store, and tracks which index bit holds each qubit.
 *
 * A swap edits the map and moves no data, so restore the order before exposing amplitudes.
 */
#pragma once

#include "core/planner/passes.hpp"
#include "core/planner/queue.hpp"

namespace quest {

class Engine {
public:
    explicit Engine(Store& store) : store_(store) {}
    explicit Engine(Shard& shard);

    /// Queues the operation, and flushes if the queue has reached its limit.
    void defer(Operation operation);

    /// Submits the operation, and all before it, leaving the qubits in order.
    void applyNow(const Operation& operation) {
        flush(QubitOrder::restored);
        const Mask moved = operation.nonDiagonalQubits();
        if (isInParts_ ? countBits(moved) <= maxOperationTargets : (moved & rankBits_) == 0) {
            untouched_ = untouched_.within(~moved);
            store_.apply(operation);
            return;
        }
        defer(operation);
        flush(QubitOrder::restored);
    }

    void flush(QubitOrder order) {
        if (!isSettled_) runQueue(order);
        doubtBasisState();
    }

    /// Whether the queue is empty and the qubits are in order.
    [[nodiscard]] bool isSettled() const { return isSettled_; }

    /// These two flush, and then call their namesakes in passes.hpp.
    void makeLocal(Mask qubits);
    void splitOn(const std::vector<int>& qubits);

    /// Drops the queue and resets the map.
    void forget();

    /// A hint that only this amplitude is not zero. It is checked before use, unless it is certain and no flush has
    /// since let a caller at the store. Distributed states ignore it.
    void expectBasisState(Index index, bool isCertain = false);
    void doubtBasisState() { isUntouchedCertain_ = false; }

    /// Each qubit's index bit, while the queue is empty.
    [[nodiscard]] const BitMap& map() const { return map_; }

private:
    void runQueue(QubitOrder order);
    void queueUnmerged();
    [[nodiscard]] bool repaysLookingForLadders() const;

    /// The search for exchanges cannot take a wide operation, so on ranks each has a pass of its own. If a
    /// share is too small for that, or the store is in parts, CNOTs before and after make it narrow.
    void applyWide(Operation rotation);

    Store& store_;
    Shard* shard_ = nullptr;  ///< The store, if it is a shard.
    Mask rankBits_ = 0;
    bool isInParts_ = store_.isInParts();
    bool looksForLadders_ = repaysLookingForLadders();
    Queue queue_;
    std::vector<Operation> unmerged_;  ///< They follow the queue, whose merging would hide the ladders among them.
    Index unmergedBytes_ = 0;
    BitMap map_;
    Controls untouched_;  ///< The index bits on which all non-zero amplitudes are believed to agree.
    bool isUntouchedCertain_ = false;
    bool isSettled_ = true;
};

}  // namespace quest
