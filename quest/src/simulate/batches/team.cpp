#include "simulate/batches/team.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>

#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/planner/plan_cache.hpp"
#include "simulate/shots/replicas.hpp"
#include "simulate/shots/threads.hpp"

namespace quest::circuit {

namespace {

/// What the threads of one loop share.
class Loop {
public:
    Loop(Index count, const std::function<void(Index, int)>& body, const std::function<void()>& poll,
         std::atomic<bool>& isAbandoned)
        : count_(count), body_(body), poll_(poll), isAbandoned_(isAbandoned) {}

    void work(int thread) noexcept {
        std::optional<PlanCache::Use> use;
        if (plans_ != nullptr) use.emplace(*plans_);
        numWorking_++;
        // An item that has been taken is always run, so every item below one that fails is.
        for (Index item = thread == 0 ? 0 : take(); item < count_; item = take()) {
            attempt(item, thread, [&] {
                const ranks::Alone alone;
                body_(item, thread);
            });
            if (thread == 0 && poll_ && !isAbandoned_) attempt(item, thread, poll_);
        }
        numWorking_--;
        if (thread == 0 && poll_) pollUntilOthersEnd();
    }

    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    Index take() { return hasFailed_ ? count_ : next_++; }

    template <typename Step>
    void attempt(Index item, int thread, const Step& step) {
        try {
            step();
        } catch (const Cancelled&) {
            if (thread == 0) abandon();
        } catch (const Interruption&) {
            abandon();
        } catch (...) {
            noteFailure(item);
        }
    }

    void abandon() {
        noteFailure(-1);
        isAbandoned_ = true;
    }

    void noteFailure(Index item) {
        const std::scoped_lock lock(mutex_);
        if (!failure_ || item < failedItem_) {
            failure_ = std::current_exception();
            failedItem_ = item;
        }
        hasFailed_ = true;
    }

    /// The pauses grow, so that a short wait stays short.
    void pollUntilOthersEnd() {
        constexpr int pausesPerWait = 8;
        constexpr std::chrono::nanoseconds shortestPause(100'000);
        constexpr std::chrono::nanoseconds longestPause(20'000'000);
        const auto start = std::chrono::steady_clock::now();
        while (numWorking_ > 0 && !isAbandoned_) {
            const std::chrono::nanoseconds pause = (std::chrono::steady_clock::now() - start) / pausesPerWait;
            if (pause < shortestPause) {
                std::this_thread::yield();
                continue;
            }
            std::this_thread::sleep_for(std::min(pause, longestPause));
            attempt(count_, 0, poll_);
        }
    }

    Index count_;
    const std::function<void(Index, int)>& body_;
    const std::function<void()>& poll_;
    std::atomic<bool>& isAbandoned_;
    PlanCache* plans_ = PlanCache::current();

    std::atomic<Index> next_ = 1;
    std::atomic<int> numWorking_ = 0;
    std::atomic<bool> hasFailed_ = false;
    std::mutex mutex_;
    std::exception_ptr failure_;
    Index failedItem_ = 0;
};

}  // namespace

void Team::forEach(Index count, const std::function<void(Index item, int thread)>& body,
                   const std::function<void()>& poll) {
    Loop loop(count, body, poll, isAbandoned_);
    runOnThreads(numThreads_, [&](int thread) { loop.work(thread); });
    loop.rethrow();
}

void forEachRow(Index numRows, Index rowSize, const std::function<void(Index row)>& body) {
    constexpr Index pieceSize = 1 << 15;
    const Index rowsPerPiece = std::max<Index>(1, pieceSize / std::max<Index>(rowSize, 1));
    const Index numPieces = (numRows + rowsPerPiece - 1) / rowsPerPiece;
    const auto runPiece = [&](Index piece, int /*thread*/) {
        for (Index row = piece * rowsPerPiece; row < std::min(numRows, (piece + 1) * rowsPerPiece); row++) body(row);
    };
    if (numPieces == 1)
        runPiece(0, 0);
    else
        Team(numThreadsForShots()).forEach(numPieces, runPiece);
}

}  // namespace quest::circuit
