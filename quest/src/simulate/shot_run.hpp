/** @file
 * What every way of running shots has in common: the seed, the division among threads and ranks, progress, and the
 * result.
 */
#pragma once

#include <chrono>
#include <utility>

#include "simulate/plan.hpp"
#include "simulate/run_record.hpp"
#include "simulate/shot_progress.hpp"
#include "simulate/shot_tree.hpp"

namespace quest::circuit {

class Stopwatch {
public:
    /// The seconds since the last call, or the start.
    double lap() {
        const Clock::time_point now = Clock::now();
        return std::chrono::duration<double>(now - std::exchange(start_, now)).count();
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

/// Collective. A default seed has few enough bits to survive JSON readers that hold numbers as doubles.
std::uint64_t drawSeed();

class ShotRun {
public:
    /// `spec` is what deploy() chose for the plan. The program, the plan and the options must outlive the run.
    ShotRun(const BoundProgram& bound, const Plan& plan, const RegisterSpec& spec, const RunOptions& options,
            std::vector<Index> registerSizes, std::vector<PauliTerm> observable);

    /// `simulate` must add every group of its share to a tally. If ranks have divided the shots and one fails, it is
    /// called again for all the shots, so that every rank meets the error that it would meet alone. A run that
    /// resumes calls it once for each start. `method` is as in ShotProgress.
    RunResult run(const Fingerprint& method, const std::function<void(const ShotShare& share)>& simulate);

    // The rest are for `simulate`.

    [[nodiscard]] std::uint64_t seed() const { return seed_; }
    [[nodiscard]] int maxThreads() const { return maxThreads_; }
    [[nodiscard]] const Counts& emptyCounts() const { return emptyCounts_; }
    [[nodiscard]] const std::vector<PauliTerm>& observable() const { return observable_; }

    /// Whether the tree must start from a history that a checkpoint holds.
    [[nodiscard]] bool resumesHistory() const { return progress_ && progress_->resumed() != nullptr; }

    /// Calls `add(shots, tally)` for a group that has ended. The shots are its first, and nearly always all.
    template <typename Add>
    void count(ShotGroup group, int thread, const Add& add) {
        const auto addToTally = [&](ShotGroup shots) { add(shots, tallies_[thread]); };
        progress_ ? progress_->count(group, thread, addToTally) : addToTally(group);
    }

    /// Only for a program with snapshots.
    RecordKeeper& keeper() { return *keeper_; }

    ShotTreeOptions treeOptions(const ShotShare& share);

    template <typename Runner>
    void walkTree(const Runner& start, Register& state, const ShotTreeOptions& tree,
                  const ShotVisitor<Runner>& visitor) {
        if (runShotTree(start, state, tree, visitor)) spec_.isMultithreaded = true;
    }

    /// Throws Cancelled if the run must stop.
    void reportSimulated(double fraction);

    /// Adds the observable's expectation in a group's final state, if there is an observable.
    void observe(Register& state, bool isNormalised, ShotGroup group, Tally& tally) const;

    /// Writes the file of the options. From then on the run cannot be cancelled.
    void saveState(Register& state);

private:
    [[nodiscard]] bool isModel() const { return options_.modelledRankBits.has_value(); }
    [[nodiscard]] Index numShots() const { return isModel() ? 1 : options_.numShots; }
    [[nodiscard]] bool dividesAmongRanks() const;
    std::optional<Tally> runOnReplicas(const std::function<void(const ShotShare&)>& simulate);
    void simulateShare(const ShotShare& share, const std::function<void(const ShotShare&)>& simulate);
    void openEntry(const Fingerprint& method);
    [[nodiscard]] Tally blankTally() const;
    Tally sumTallies();
    void report(RunPhase phase, double fraction);

    const BoundProgram& bound_;
    const Plan& plan_;
    RegisterSpec spec_;
    const RunOptions& options_;
    Stopwatch stopwatch_;
    Counts emptyCounts_;
    std::vector<PauliTerm> observable_;
    std::uint64_t seed_;
    int maxThreads_;
    bool isWatched_;

    std::unique_ptr<RecordKeeper> keeper_;
    std::vector<Tally> tallies_;        ///< One for each thread.
    std::optional<Replicas> replicas_;  ///< While the ranks work on different shots.
    std::optional<ShotProgress> progress_;
    std::optional<Tally> resumed_;  ///< That of earlier processes.
    bool isOutOfStep_ = false;      ///< Whether replicas have failed, and each now runs every shot.
    double fractionDone_ = 0;
    double writingSeconds_ = 0;
    bool isCommitted_ = false;
};

}  // namespace quest::circuit
