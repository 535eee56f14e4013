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

    /// Queues the operation, and flushes if the queue has reached its limit.
    void defer(Operation operation);

    /// Submits the operation, and all before it, leaving the qubits in order.
    void applyNow(const Operation& operation) {
        flush(QubitOrder::restored);
        store_.apply(operation);
    }

    void flush(QubitOrder order) {
        if (!isSettled_) runQueue(order);
    }

    /// Drops the queue and resets the map.
    void forget();

    /// Each qubit's index bit, while the queue is empty.
    [[nodiscard]] const BitMap& map() const { return map_; }

private:
    void runQueue(QubitOrder order);

    Store& store_;
    Queue queue_;
    BitMap map_;
    bool isSettled_ = true;  ///< The queue is empty, and the map the identity.
};

}  // namespace quest
