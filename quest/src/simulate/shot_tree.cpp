#include "simulate/shot_tree.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "core/backend/costs.hpp"
#include "core/base/errors.hpp"
#include "core/state/initialisations.hpp"
#include "simulate/flat_runner.hpp"
#include "simulate/shot_progress.hpp"
#include "simulate/shots/draws.hpp"
#include "simulate/shots/state_copies.hpp"
#include "simulate/shots/threads.hpp"

namespace quest::circuit {

namespace {

using Clock = std::chrono::steady_clock;

/// Fewer operations than this fuse into about one pass, so replaying them costs no more than a copy.
constexpr Index minOperationsPerSavedState = 16;

/// A shorter run does not repay waking threads and giving them registers.
constexpr std::chrono::milliseconds minTimeForThreads(1);

template <typename Runner>
class SavedState {
public:
    /// Without a copy, it stands for the start of the circuit.
    SavedState(Runner runner, std::unique_ptr<Register> copy, StateCopies& copies, std::vector<Decision> decisions = {})
        : runner_(std::move(runner)), decisions_(std::move(decisions)), copy_(std::move(copy)), copies_(copies) {}
    SavedState(const SavedState&) = delete;
    SavedState& operator=(const SavedState&) = delete;
    ~SavedState() { copies_.giveBack(std::move(copy_)); }

    [[nodiscard]] const Runner& runner() const { return runner_; }
    [[nodiscard]] const std::vector<Decision>& decisions() const { return decisions_; }
    [[nodiscard]] bool hasCopy() const { return copy_ != nullptr; }

    void restore(Register& state) {
        const std::scoped_lock lock(mutex_);
        state::setToClone(state, *copy_);
    }

    std::unique_ptr<Register> release() {
        const std::scoped_lock lock(mutex_);
        return std::move(copy_);
    }

private:
    Runner runner_;
    std::vector<Decision> decisions_;  ///< Those before it, if the run has a checkpoint.
    std::unique_ptr<Register> copy_;
    StateCopies& copies_;
    std::mutex mutex_;
};

/// A group that waits at a fork.
template <typename Runner>
struct Branch {
    ShotGroup group;
    Index turn = 0;  ///< How many shots one thread would finish before it came to these.
    std::shared_ptr<SavedState<Runner>> saved;
    std::shared_ptr<const std::vector<Decision>> path{};  ///< From there to the fork. It is null at the start.
    Decision decision{};
    const PausedHistory* resumed = nullptr;  ///< If set, it has the decisions from the start.
};

/// Keeps the error that one thread would have met first. Groups whose turn comes before it must still run.
class FirstFailure {
public:
    /// The turn of an error that stops every group.
    static constexpr Index atOnce = -1;

    /// Call it in a catch block.
    void note(Index turn) {
        const std::scoped_lock lock(mutex_);
        if (turn >= turn_) return;
        turn_ = turn;
        error_ = std::current_exception();
    }

    [[nodiscard]] bool precedes(Index turn) const { return turn_.load(std::memory_order_relaxed) <= turn; }

    void throwIfAny() const {
        if (error_) std::rethrow_exception(error_);
    }

private:
    std::mutex mutex_;
    std::atomic<Index> turn_ = INT64_MAX;
    std::exception_ptr error_;
};

/// What the threads share.
template <typename Runner>
struct Tree {
    const ShotTreeOptions& options;
    const ShotVisitor<Runner>& visitor;
    StateCopies copies;
    TaskExchange<Branch<Runner>> exchange{};
    FirstFailure failure{};
    std::atomic<Index> numShotsDone = 0;
};

/// One thread's walk through the tree.
template <typename Runner>
class Walker {
public:
    Walker(Tree<Runner>& tree, Register& state, int thread)
        : tree_(tree), options_(tree.options), visitor_(tree.visitor), state_(state), thread_(thread) {}

    void add(Branch<Runner> branch) { waiting_.push_back(std::move(branch)); }
    [[nodiscard]] bool hasWork() const { return !waiting_.empty(); }

    /// Takes the deepest waiting group to the end.
    void followNext() {
        current_ = std::move(waiting_.back());
        waiting_.pop_back();
        followCurrent();
    }

    /// Works until every thread has run out of groups. Thread 0 must have some at first.
    void workInTeam() {
        isInTeam_ = true;
        for (bool isBusy = hasWork();; isBusy = true) {
            while (hasWork()) followNext();
            if (isBusy) tree_.exchange.rest();
            std::optional<Branch<Runner>> branch = tree_.exchange.take([this] { report(0, true); });
            if (!branch) return;
            current_ = std::move(*branch);
            followCurrent();
        }
    }

    /// Runs the user's handlers, if this is the calling thread.
    void report(double shotsUnderWay, bool isInterruptible) noexcept {
        if (thread_ != 0 || tree_.failure.precedes(isInTeam_ ? 0 : options_.numShots)) return;
        try {
            if (options_.onProgress)
                options_.onProgress((static_cast<double>(tree_.numShotsDone) + shotsUnderWay) /
                                    static_cast<double>(options_.numShots));
            if (isInterruptible && !state_.isDistributed()) throwIfInterrupted();
        } catch (...) {
            tree_.failure.note(FirstFailure::atOnce);
        }
    }

private:
    [[nodiscard]] bool isAbandoned() const { return tree_.failure.precedes(current_.turn); }

    /// The shallowest group is the largest, so the thread that takes it will be the longest in coming back.
    void offerWork() {
        for (; hasWork() && tree_.exchange.isWanting(); waiting_.pop_front())
            tree_.exchange.offer(std::move(waiting_.front()));
    }

    void followCurrent() noexcept {
        try {
            offerWork();
            if (!isAbandoned()) follow();
        } catch (const Interruption&) {
            tree_.failure.note(FirstFailure::atOnce);
        } catch (...) {
            tree_.failure.note(current_.turn);
        }
        current_ = {};
        report(0, hasWork() || isInTeam_);
    }

    void follow() {
        if (current_.saved->hasCopy())
            current_.saved->restore(state_);
        else if (options_.startsAtZero)
            state::setClassical(state_, 0);
        Runner runner = current_.saved->runner();
        path_.clear();
        if (current_.path) {
            path_ = *current_.path;
            path_.push_back(current_.decision);
        }
        if (options_.progress != nullptr) beginHistory(runner);
        nextPause_ = resuming_ != nullptr ? resuming_->numOperations : pauseAfter(runner);
        for (const Decision& decision : path_) {
            if (advance(runner, true) != Stop::fork) return;
            runner.take(state_, decision);
        }

        Stop stop = advance(runner, false);
        for (; stop == Stop::fork; stop = advance(runner, false)) {
            if (!decide(runner)) return;
            runner.take(state_, current_.decision);
        }
        if (stop != Stop::end) return;
        if (options_.share.counts(current_.group)) visitor_.onEnd(runner, state_, current_.group, thread_);
        tree_.numShotsDone += current_.group.count;
    }

    void beginHistory(Runner& runner) {
        if (current_.resumed != nullptr) path_ = current_.resumed->decisions;
        history_.decisions = current_.saved->decisions();
        history_.decisions.insert(history_.decisions.end(), path_.begin(), path_.end());
        resuming_ = current_.resumed != nullptr && options_.progress->hasState() ? current_.resumed : nullptr;
        runner.setSkipping(resuming_ != nullptr);
    }

    /// The runner has skipped to the pause at which its state was saved.
    void resume(Runner& runner) {
        const PausedHistory& saved = *std::exchange(resuming_, nullptr);
        WordReader::require(runner.numOperations() == saved.numOperations && runner.drawNumber() == saved.drawNumber);
        options_.progress->loadState(state_);
        runner.setSkipping(false);
    }

    [[nodiscard]] Index pauseAfter(const Runner& runner) const {
        return ((runner.numOperations() / interval_) + 1) * interval_;
    }

    /// Goes to the next fork or the end. It stops at a pause only if the group is abandoned.
    Stop advance(Runner& runner, bool isReplay) {
        while (!isAbandoned()) {
            const Stop stop = runner.advance(state_, nextPause_);
            if (resuming_ != nullptr) WordReader::require(stop == Stop::pause || (stop == Stop::fork && isReplay));
            if (stop == Stop::fork || stop == Stop::end) return stop;
            if (stop == Stop::snapshot && !isReplay) visitor_.onSnapshot(runner, state_, current_.group, current_.turn);
            if (stop != Stop::pause) continue;
            resuming_ != nullptr ? resume(runner) : pause(runner);
            nextPause_ = pauseAfter(runner);
        }
        return Stop::pause;
    }

    void pause(const Runner& runner) {
        offerWork();
        // A flush could cost a distributed register an exchange, and reporting progress must not change its plan.
        // With a checkpoint, the queue must not hold more work than there is time for.
        if (options_.progress != nullptr || (options_.onProgress && !state_.isDistributed())) state_.flushed().wait();
        const bool isOffered = options_.progress != nullptr && thread_ == 0;
        if (isOffered) {
            history_.group = current_.group;
            history_.numOperations = runner.numOperations();
            history_.drawNumber = runner.drawNumber();
            options_.progress->offer(&history_, &state_);
        }
        const double share = static_cast<double>(runner.numOperations()) /
                             static_cast<double>(std::max(options_.expectedOperations, runner.numOperations()));
        // A group that may still divide has most of its work ahead.
        report(share * (hasMetFork_ ? 1 : static_cast<double>(current_.group.count)), isInTeam_);
        if (isOffered) options_.progress->offer(nullptr, nullptr);
    }

    /// Divides the current group at a new fork, and leaves it as the part that goes on. Returns false if none does.
    bool decide(const Runner& runner) {
        const ShotGroup group = current_.group;
        hasMetFork_ = true;
        runner.weighBranches(state_, probabilities_, weights_);
        const int leadersBranch = divider_.leadersBranch(group.first, runner.drawNumber(), probabilities_);
        const std::span<const ShotPart> parts =
            divider_.divide(group, leadersBranch, runner.drawNumber(), probabilities_);
        if (visitor_.onDivergence && (parts.size() > 1 || !isCertain())) visitor_.onDivergence(runner.location());
        ShotPart next = parts[0];
        if (parts.size() > 1) {
            keepOwnParts(runner, parts);
            if (parts_.empty()) return false;
            if (parts_.size() > 1) leaveLargerParts(runner);
            next = parts_.back();
        }
        current_.group = next.group;
        current_.decision = {next.branch, weights_[next.branch]};
        if (next.group.count > 1) path_.push_back(current_.decision);
        if (options_.progress != nullptr) history_.decisions.push_back(current_.decision);
        return true;
    }

    [[nodiscard]] bool isCertain() const {
        constexpr Real impossible = 1e-9;
        const Real total = std::reduce(probabilities_.begin(), probabilities_.end());
        return std::ranges::max(probabilities_) > total * (1 - impossible);
    }

    void keepOwnParts(const Runner& runner, std::span<const ShotPart> parts) {
        parts_.clear();
        for (const ShotPart& part : parts)
            if (!options_.share.follows(part.group, current_.group) ||
                (visitor_.takesOver && visitor_.takesOver(runner, part.branch, part.group)))
                tree_.numShotsDone += part.group.count;
            else
                parts_.push_back(part);
    }

    void leaveLargerParts(const Runner& runner) {
        considerSaving(runner);
        std::ranges::stable_sort(parts_, std::greater(), [](const ShotPart& part) { return part.group.count; });
        Index turn = current_.turn;
        for (const ShotPart& part : parts_) turn += part.group.count;
        const auto path = std::make_shared<const std::vector<Decision>>(path_);
        for (const ShotPart& part : std::span(parts_).first(parts_.size() - 1)) {
            turn -= part.group.count;
            add({part.group, turn, current_.saved, path, {part.branch, weights_[part.branch]}});
        }
        offerWork();
    }

    void considerSaving(const Runner& runner) {
        if (runner.numOperations() - current_.saved->runner().numOperations() < minOperationsPerSavedState) return;
        // A copy that no other group needs is used again.
        std::unique_ptr<Register> copy = current_.saved.use_count() == 1 ? current_.saved->release() : nullptr;
        if (!copy) copy = tree_.copies.take();
        if (!copy) return;
        state::setToClone(*copy, state_);
        current_.saved =
            std::make_shared<SavedState<Runner>>(runner, std::move(copy), tree_.copies, history_.decisions);
        path_.clear();
    }

    Tree<Runner>& tree_;
    const ShotTreeOptions& options_;
    const ShotVisitor<Runner>& visitor_;
    Register& state_;
    int thread_;
    Index interval_ = options_.progress != nullptr ? options_.progress->journal().operationsPerPause(state_)
                                                   : operationsPerProgressReport(state_);
    Index nextPause_ = 0;
    bool isInTeam_ = false;
    bool hasMetFork_ = false;

    std::deque<Branch<Runner>> waiting_;  ///< The deepest is last.
    Branch<Runner> current_;
    std::vector<Decision> path_;  ///< Since the current group's saved state, for as long as the group can divide.

    // These serve a checkpoint.
    PausedHistory history_;
    const PausedHistory* resuming_ = nullptr;  ///< While the runner skips to its pause.

    ShotDivider divider_{options_.seed};
    std::vector<Real> probabilities_;
    std::vector<Real> weights_;
    std::vector<ShotPart> parts_;
};

/// A thread that finds no memory for its register leaves the work to the others.
template <typename Runner>
void help(Tree<Runner>& tree, const RegisterSpec& spec, int thread) {
    std::optional<Register> state;
    try {
        state.emplace(spec);
    } catch (const InputError&) {
        return;
    }
    state->fuse([&] {
        Walker<Runner>(tree, *state, thread).workInTeam();
        state->discard();
    });
}

template <typename Runner>
bool walk(const Runner& start, Register& state, const ShotTreeOptions& options, const ShotVisitor<Runner>& visitor) {
    const RegisterSpec& spec = state.spec();
    const bool suitsThreads = spec.device == Device::cpu && !state.isDistributed() &&
                              suitsStateForEachThread(spec.numLocalBits(), options.maxThreads);
    int numThreads = suitsThreads ? options.maxThreads : 1;
    Tree<Runner> tree{options, visitor, StateCopies(spec, options.maxSavedStates)};
    Walker<Runner> walker(tree, state, 0);
    const PausedHistory* const resumed = options.progress != nullptr ? options.progress->resumed() : nullptr;
    walker.add({.group = resumed != nullptr ? resumed->group : ShotGroup{0, options.numShots},
                .saved = std::make_shared<SavedState<Runner>>(start, nullptr, tree.copies),
                .resumed = resumed});

    // A register that the threads could share stays shared until the histories have proved to be many.
    const Clock::time_point startTime = Clock::now();
    bool isInTeam = false;
    for (Index numFollowed = 0; walker.hasWork(); numFollowed++) {
        if (numThreads > 1 && !tree.failure.precedes(options.numShots) &&
            (spec.isMultithreaded ? numFollowed >= 2 * numThreads : Clock::now() - startTime > minTimeForThreads)) {
            numThreads = tree.copies.makeRoomForThreads(numThreads);
            isInTeam = numThreads > 1;
        }
        if (isInTeam)
            runOnThreads(numThreads, [&](int thread) { thread == 0 ? walker.workInTeam() : help(tree, spec, thread); });
        else
            walker.followNext();
    }
    if (isInTeam) walker.report(0, false);
    tree.failure.throwIfAny();
    return isInTeam;
}

}  // namespace

Index operationsPerProgressReport(const Register& state, Index fewest) {
    constexpr Index most = 65536;
    const Index amplitudeUpdates = powerOfTwo(costsOf(state.spec().device).progressBits);
    return std::clamp(amplitudeUpdates / state.numLocalAmps(), fewest, most);
}

template <typename Runner>
bool runShotTree(const Runner& start, Register& state, const ShotTreeOptions& options,
                 const ShotVisitor<Runner>& visitor) {
    bool usedThreads = false;
    state.fuse([&] { usedThreads = walk(start, state, options, visitor); });
    return usedThreads;
}

template bool runShotTree(const TrajectoryRunner&, Register&, const ShotTreeOptions&,
                          const ShotVisitor<TrajectoryRunner>&);
template bool runShotTree(const FlatRunner&, Register&, const ShotTreeOptions&, const ShotVisitor<FlatRunner>&);

}  // namespace quest::circuit
