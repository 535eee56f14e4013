#include "simulate/shot_tree.hpp"

#include <algorithm>
#include <numeric>

#include "core/backend/costs.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/state/capacity.hpp"
#include "core/state/initialisations.hpp"
#include "simulate/sampling.hpp"

namespace quest::circuit {

namespace {

/// Fewer operations than this fuse into about one pass, so replaying them costs no more than a copy.
constexpr Index minOperationsPerSavedState = 16;

Index savedStatesThatFit(const Register& state) {
    const auto bytes = static_cast<Index>(bytesPerAmplitude(state.spec().precision)) * state.numLocalAmps();
    // Asking the system takes longer than a small run, and the few copies that it can need always fit.
    constexpr Index smallBytes = 1 << 18;
    if (bytes <= smallBytes) return maxIndexBits;
    const auto spare = ranks::minimum(static_cast<Index>(spareBytes(state.spec().device)));
    return spare / bytes;
}

class ShotTree {
public:
    ShotTree(const RunContext& context, Register& state, const ShotTreeOptions& options)
        : context_(context), state_(state), options_(options), maxCopies_(options.maxSavedStates) {
        savedStates_.push_back({TrajectoryRunner(context), 0, nullptr});
    }

    void run() {
        follow({0, options_.numShots});
        while (!waiting_.empty()) {
            if (!state_.isDistributed()) throwIfInterrupted();
            const Branch branch = waiting_.back();
            waiting_.pop_back();
            while (savedStates_.back().depth > branch.depth) releaseSavedState();
            path_.resize(branch.depth);
            path_.push_back(branch.decision);
            follow(branch.group);
        }
    }

private:
    struct Branch {
        std::size_t depth = 0;
        Decision decision;
        ShotGroup group;
    };

    struct SavedState {
        TrajectoryRunner trajectory;
        std::size_t depth = 0;
        std::unique_ptr<Register> state;  ///< Null for the start of the circuit.
    };

    void follow(ShotGroup group) {
        const SavedState& saved = savedStates_.back();
        if (saved.state)
            state::setToClone(state_, *saved.state);
        else if (context_.startsAtZero)
            state::setClassical(state_, 0);

        TrajectoryRunner trajectory = saved.trajectory;
        std::size_t depth = saved.depth;
        for (; advanceToFork(trajectory, group, depth < path_.size()); depth++) {
            if (depth == path_.size()) path_.push_back(decide(trajectory, group));
            trajectory.take(state_, path_[depth]);
        }
        RandomStream random = randomFor(group, depth);
        if (options_.onEnd) options_.onEnd(trajectory, group, random);
        numShotsDone_ += group.count;
        if (options_.onProgress) reportProgress(0);
    }

    bool advanceToFork(TrajectoryRunner& trajectory, ShotGroup group, bool isReplay) {
        const Index interval = options_.onProgress ? operationsPerProgressReport(state_) : INT64_MAX;
        while (true) {
            const TrajectoryRunner::Stop stop =
                trajectory.advance(state_, ((trajectory.numOperations() / interval) + 1) * interval);
            if (stop == TrajectoryRunner::Stop::snapshot) {
                if (!isReplay) options_.onSnapshot(trajectory, group);
                continue;
            }
            if (stop != TrajectoryRunner::Stop::pause) return stop == TrajectoryRunner::Stop::fork;
            // A flush could cost a distributed register an exchange, and reporting progress must not change its plan.
            if (!state_.isDistributed()) state_.flushed().wait();
            const double share = static_cast<double>(trajectory.numOperations()) /
                                 static_cast<double>(std::max(options_.expectedOperations, trajectory.numOperations()));
            // A group that may still divide has most of its work ahead.
            reportProgress(share * (path_.empty() ? static_cast<double>(group.count) : 1));
        }
    }

    void reportProgress(double shotsUnderWay) const {
        options_.onProgress((static_cast<double>(numShotsDone_) + shotsUnderWay) /
                            static_cast<double>(options_.numShots));
    }

    [[nodiscard]] RandomStream randomFor(ShotGroup group, std::size_t depth) const {
        return RandomStream(philox(options_.seed, group.first, depth).low);
    }

    /// Divides the group at a new fork, and leaves `group` as the part that goes on.
    Decision decide(const TrajectoryRunner& trajectory, ShotGroup& group) {
        constexpr Real impossible = 1e-9;
        trajectory.weighBranches(state_, probabilities_, weights_);
        const Real total = std::reduce(probabilities_.begin(), probabilities_.end());
        divide(group);
        const bool isCertain = *std::ranges::max_element(probabilities_) > total * (1 - impossible);
        if (options_.onDivergence && (!isCertain || parts_.size() > 1)) options_.onDivergence(trajectory.location());
        if (parts_.size() > 1) {
            considerSaving(trajectory);
            std::ranges::stable_sort(parts_, std::greater(), [](const Branch& part) { return part.group.count; });
            waiting_.insert(waiting_.end(), parts_.begin(), parts_.end() - 1);
        }
        group = parts_.back().group;
        return parts_.back().decision;
    }

    void divide(ShotGroup group) {
        RandomStream random = randomFor(group, path_.size());
        parts_.clear();
        for (const auto [branch, count] : drawMultinomial(group.count, probabilities_, random)) {
            parts_.push_back({path_.size(), {static_cast<int>(branch), weights_[branch]}, {group.first, count}});
            group.first += count;
        }
    }

    void considerSaving(const TrajectoryRunner& trajectory) {
        const SavedState& latest = savedStates_.back();
        if (trajectory.numOperations() - latest.trajectory.numOperations() < minOperationsPerSavedState) return;
        if (latest.state && (waiting_.empty() || waiting_.back().depth < latest.depth)) releaseSavedState();
        if (spareCopies_.empty() && !addSpareCopy()) return;
        state::setToClone(*spareCopies_.back(), state_);
        savedStates_.push_back({trajectory, path_.size(), std::move(spareCopies_.back())});
        spareCopies_.pop_back();
    }

    /// A copy only saves time, so if it cannot be allocated, the shots replay their gates instead.
    bool addSpareCopy() {
        if (!maxCopies_) maxCopies_ = savedStatesThatFit(state_);
        if (std::ssize(savedStates_) > *maxCopies_) return false;
        try {
            spareCopies_.push_back(std::make_unique<Register>(state_.spec()));
        } catch (const InputError&) {
            maxCopies_ = std::ssize(savedStates_) - 1;
            return false;
        }
        return true;
    }

    void releaseSavedState() {
        spareCopies_.push_back(std::move(savedStates_.back().state));
        savedStates_.pop_back();
    }

    const RunContext& context_;
    Register& state_;
    const ShotTreeOptions& options_;
    std::optional<Index> maxCopies_;

    std::vector<Decision> path_;   ///< The current group's decisions. Each waiting group shares the first few.
    std::vector<Branch> waiting_;  ///< The deepest branch is last.
    std::vector<SavedState> savedStates_;
    std::vector<std::unique_ptr<Register>> spareCopies_;
    Index numShotsDone_ = 0;

    std::vector<Real> probabilities_;
    std::vector<Real> weights_;
    std::vector<Branch> parts_;
};

}  // namespace

Index operationsPerProgressReport(const Register& state) {
    constexpr Index fewest = 1024;
    constexpr Index most = 65536;
    const Index amplitudeUpdates = powerOfTwo(costsOf(state.spec().device).progressBits);
    return std::clamp(amplitudeUpdates / state.numLocalAmps(), fewest, most);
}

void runShotTree(const RunContext& context, Register& state, const ShotTreeOptions& options) {
    state.fuse([&] { ShotTree(context, state, options).run(); });
}

}  // namespace quest::circuit
