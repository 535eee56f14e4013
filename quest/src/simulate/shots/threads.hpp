/** @file
 * Threads that each work on whole groups of shots.
 */
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "core/base/bits.hpp"

namespace quest::circuit {

/// The threads that the environment and the options allow this call.
int numThreadsForShots();

/// Whether a state of 2^numBits amplitudes for each thread is faster than all the threads on one state. A pass is
/// planned by one thread, so it needs many amplitudes to keep the others busy.
inline bool suitsStateForEachThread(int numBits, int numThreads) {
    constexpr int bitsToOccupyThread = 16;
    return numBits <= bitsToOccupyThread + highestBit(numThreads);
}

/// Calls body(thread) on this thread, which is number 0, and on up to numThreads - 1 others. The kernels that they
/// start use no further threads. If any throw, the error of the lowest is thrown once all have returned.
void runOnThreads(int numThreads, const std::function<void(int thread)>& body);

/// Where busy threads leave tasks for idle ones. It starts with one busy thread.
template <typename Task>
class TaskExchange {
public:
    /// Whether a thread waits for which no task has been left.
    [[nodiscard]] bool isWanting() const { return numWanted_.load(std::memory_order_relaxed) > 0; }

    void offer(Task task) {
        {
            const std::scoped_lock lock(mutex_);
            tasks_.push_back(std::move(task));
            numWanted_--;
        }
        changed_.notify_one();
    }

    /// The calling thread has run out of work.
    void rest() {
        const std::scoped_lock lock(mutex_);
        if (--numBusy_ == 0) changed_.notify_all();
    }

    /// Makes a resting thread busy with a task, or returns nothing once all rest. It calls `whileIdle`, which must not
    /// throw, many times a second.
    template <typename WhileIdle>
    std::optional<Task> take(const WhileIdle& whileIdle) {
        constexpr std::chrono::milliseconds patience(20);
        std::unique_lock lock(mutex_);
        numWanted_++;
        while (!changed_.wait_for(lock, patience, [this] { return !tasks_.empty() || numBusy_ == 0; })) {
            lock.unlock();
            whileIdle();
            lock.lock();
        }
        if (tasks_.empty()) return std::nullopt;
        std::optional<Task> task = std::move(tasks_.back());
        tasks_.pop_back();
        numBusy_++;
        return task;
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Task> tasks_;
    int numBusy_ = 1;
    std::atomic<int> numWanted_ = 0;
};

}  // namespace quest::circuit
