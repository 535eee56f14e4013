/** @file
 * Limits the CPU threads of one call, without affecting the calls that other threads make.
 */
#pragma once

#include <algorithm>
#include <climits>
#include <optional>

namespace quest {

/// While this lives, the kernels that its thread starts use at most `maxThreads` threads, if that is given.
class ThreadLimit {
public:
    explicit ThreadLimit(std::optional<int> maxThreads) : outer_(limit()) {
        limit() = std::min(outer_, maxThreads.value_or(INT_MAX));
    }
    ThreadLimit(const ThreadLimit&) = delete;
    ThreadLimit& operator=(const ThreadLimit&) = delete;
    ~ThreadLimit() { limit() = outer_; }

    static int current() { return limit(); }

private:
    static int& limit() {
        thread_local int value = INT_MAX;
        return value;
    }

    int outer_;
};

}  // namespace quest
