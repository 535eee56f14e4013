/** @file
 * Threads that each take whole sets of a batch.
 */
#pragma once

#include <atomic>
#include <functional>

#include "core/base/types.hpp"

namespace quest::circuit {

class Team {
public:
    explicit Team(int numThreads) : numThreads_(numThreads) {}

    /// Calls `body(item, thread)` for each item below `count`. There, each thread acts as a lone rank. The
    /// caller is thread 0, takes item 0, and calls `poll` after each of its items and while it waits for the others.
    ///
    /// If any call throws, this rethrows the exception of the lowest item, so the error is the same on any number of
    /// threads. But an interruption or a cancellation comes first.
    void forEach(Index count, const std::function<void(Index item, int thread)>& body,
                 const std::function<void()>& poll = {});

    /// Whether the items under way are no longer wanted.
    [[nodiscard]] bool isAbandoned() const { return isAbandoned_; }

private:
    int numThreads_;
    std::atomic<bool> isAbandoned_ = false;
};

/// Calls `body(row)` for each row, on several threads if there is enough work. A row takes about `rowSize` nanoseconds.
void forEachRow(Index numRows, Index rowSize, const std::function<void(Index row)>& body);

}  // namespace quest::circuit
