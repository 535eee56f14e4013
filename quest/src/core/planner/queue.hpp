/** @file
 * The operations that wait to be planned, simplified and merged as they arrive.
 *
 * Merging never makes the planner's job harder: it joins operations only where the product needs no qubit on chip that
 * they did not need together anyway.
 */
#pragma once

#include <array>
#include <vector>

#include "core/operations/operation.hpp"

namespace quest {

/// Whether an operation has more non-diagonal qubits than an ordinary pass allows, even once the queue has split it.
bool isWide(const Operation& operation);

class Queue {
public:
    /// Gates can merge without end. A few counts of this size add up without overflow.
    static constexpr int maxCountedGates = 1 << 28;

    Queue() { latest_.fill(none); }

    void push(Operation operation);

    /// Empties the queue. No operation of the result is a swap, and only a Pauli rotation may be wide.
    std::vector<Operation> take();

    [[nodiscard]] bool isEmpty() const { return entries_.empty(); }

    /// Roughly the memory held.
    [[nodiscard]] Index bytes() const { return bytes_; }

private:
    static constexpr int none = -1;

    struct Entry {
        Operation operation;
        /// For an operation on one or two qubits, the entry before it on each, the lower qubit first.
        std::array<int, 2> previous{none, none};
        bool isAbsorbed = false;
    };

    void pushPauli(Operation operation);
    void pushSimple(Operation operation);
    bool mergeOnOneQubit(const Operation& operation);
    bool mergeOnPair(const Operation& operation);
    void absorbEarlierOneQubitGates(int host);
    [[nodiscard]] bool isOneQubitGate(int entry) const;

    std::vector<Entry> entries_;
    std::array<int, maxIndexBits> latest_{};  ///< The last entry on each qubit.
    Index bytes_ = 0;
    int uncountedGates_ = 0;  ///< The gates of the operation being pushed, which its first part is credited with.
};

}  // namespace quest
