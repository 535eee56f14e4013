/** @file
 * A shot tree's entry in the journal: the shots that have ended, their totals, and the histories under way.
 *
 * A history resumes by replaying its decisions with no state, up to the pause at which its state was saved. The other
 * shots then start from the root, and leave out the groups that have ended. A draw depends only on the seed, the group
 * and the fork, so they divide as they did before.
 */
#pragma once

#include <mutex>

#include "simulate/journal.hpp"
#include "simulate/plan.hpp"
#include "simulate/shots/replicas.hpp"
#include "simulate/trajectory.hpp"

namespace quest::circuit {

/// A group at a pause.
struct PausedHistory {
    ShotGroup group;
    Index numOperations = 0;
    std::uint64_t drawNumber = 0;     ///< The runner's at the pause, by which a replay is checked.
    std::vector<Decision> decisions;  ///< From the start of the circuit. Some may lie beyond the pause.
};

class ShotProgress {
public:
    /// Collective where ranks divide the shots. No thread is in count() meanwhile.
    using TotalsWriter = std::function<void(WordWriter& write)>;

    /// The options must have a journal. `readTotals` is called here, if an earlier process has written any.
    /// `method` tells apart the ways of running the shots that a plan leaves open.
    ShotProgress(const RunOptions& options, EntryKind kind, const Plan& plan, const RegisterSpec& spec,
                 Fingerprint method, int numThreads, const std::function<void(WordReader&)>& readTotals,
                 TotalsWriter writeTotals);

    /// Calls `simulate` for each history that this rank resumes, and then for the root, unless no shots are left there.
    /// `isDivided` says whether the other ranks have other shares.
    void forEachStart(ShotShare share, bool isDivided, const std::function<void(const ShotShare&)>& simulate);

    /// Calls `addToTotals` with the shots of a group that has ended. Threads may do so at once.
    void count(ShotGroup group, int thread, const std::function<void(ShotGroup)>& addToTotals);

    /// Polls the journal. Unless `isRequired`, it does so only after some progress.
    void poll(bool isRequired);

    /// Every shot has ended, and has these totals.
    void finish(const TotalsWriter& writeTotals);

    // The rest are for the shot tree.

    [[nodiscard]] const Journal& journal() const { return journal_; }

    /// The present start, or null for the root.
    [[nodiscard]] const PausedHistory* resumed() const { return start_ < starts_.size() ? &starts_[start_] : nullptr; }

    /// If not, the resumed history must be simulated from its start.
    [[nodiscard]] bool hasState() const { return start_ < entry_.numStates(); }
    void loadState(Register& target) const { entry_.loadState(start_, target); }

    /// Offers a history and its state to the polls that follow. Null withdraws them.
    void offer(const PausedHistory* history, Register* state) {
        paused_ = history;
        pausedState_ = state;
    }

private:
    struct alignas(64) ThreadsShots {
        std::mutex mutex;
        ShotRanges ended;
    };

    void save(WordWriter& write, std::vector<Register*>& states);
    void writeHistories(WordWriter& write, std::vector<Register*>& states) const;

    Journal& journal_;
    Index numShots_;
    double stateBytes_;
    TotalsWriter writeTotals_;
    Journal::Entry entry_;

    ShotRanges endedBefore_;             ///< In earlier processes.
    std::vector<PausedHistory> starts_;  ///< A group comes before any that holds it.
    std::size_t start_ = 0;
    ShotRanges leftOut_;  ///< Also those of the earlier starts.
    bool isDivided_ = false;

    std::vector<ThreadsShots> threads_;
    std::atomic<bool> hasCounted_ = false;
    const PausedHistory* paused_ = nullptr;
    Register* pausedState_ = nullptr;
};

}  // namespace quest::circuit
