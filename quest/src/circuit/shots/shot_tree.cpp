#include "circuit/shots/shot_tree.hpp"

#include <algorithm>
#include <numeric>

#include "circuit/shots/binomial.hpp"
#include "core/distribution/ranks.hpp"
#include "core/planner/interruption.hpp"
#include "core/registers/capacity.hpp"
#include "core/state/combinations.hpp"
#include "core/state/initialisations.hpp"

namespace quest::circuit {

namespace {

/// Fewer operations than this fuse into about one pass, so replaying them costs no more than a copy.
constexpr Index minOperationsPerCheckpoint = 16;

Index checkpointsThatFit(const Register& state) {
    const auto bytes = static_cast<Index>(bytesPerAmplitude(state.spec().precision)) * state.numLocalAmps();
    const auto spare = ranks::minimum(static_cast<Index>(spareBytes(state.spec().device)));
    return spare / bytes;
}

class ShotTree {
public:
    ShotTree(const Course& course, Register& state, const ShotTreeOptions& options)
        : course_(course), state_(state), options_(options), maxCopies_(options.maxCheckpoints) {
        checkpoints_.push_back({Walker(course), 0, nullptr});
    }

    void run() {
        follow({0, options_.numShots});
        while (!waiting_.empty()) {
            if (!state_.isDistributed()) throwIfInterrupted();
            const Branch branch = waiting_.back();
            waiting_.pop_back();
            while (checkpoints_.back().depth > branch.depth) releaseCheckpoint();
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

    struct Checkpoint {
        Walker walker;
        std::size_t depth = 0;
        std::unique_ptr<Register> state;  ///< Null for the start.
    };

    void follow(ShotGroup group) {
        const Checkpoint& checkpoint = checkpoints_.back();
        if (checkpoint.state)
            state::setToClone(state_, *checkpoint.state);
        else if (course_.startsAtZero)
            state::setClassical(state_, 0);

        Walker walker = checkpoint.walker;
        std::size_t depth = checkpoint.depth;
        for (; advanceToFork(walker, group); depth++) {
            if (depth == path_.size()) path_.push_back(decide(walker, group));
            walker.take(state_, path_[depth]);
        }
        RandomStream random = randomFor(group, depth);
        if (options_.onEnd) options_.onEnd(walker, group, random);
        numShotsDone_ += group.count;
        if (options_.onProgress) reportProgress(0);
    }

    bool advanceToFork(Walker& walker, ShotGroup group) {
        const Index interval = options_.onProgress ? operationsPerProgressReport(state_) : INT64_MAX;
        while (true) {
            const Walker::Stop stop = walker.advance(state_, ((walker.numOperations() / interval) + 1) * interval);
            if (stop != Walker::Stop::pause) return stop == Walker::Stop::fork;
            // A flush could cost a distributed register an exchange, and its plan must not depend on who watches.
            if (!state_.isDistributed()) state_.flushed().wait();
            const double share = static_cast<double>(walker.numOperations()) /
                                 static_cast<double>(std::max(options_.expectedOperations, walker.numOperations()));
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
    Decision decide(const Walker& walker, ShotGroup& group) {
        constexpr Real impossible = 1e-9;
        walker.weighBranches(state_, probabilities_, weights_);
        const Real total = std::reduce(probabilities_.begin(), probabilities_.end());
        divide(group);
        const bool isCertain = *std::ranges::max_element(probabilities_) > total * (1 - impossible);
        if (options_.onDivergence && (!isCertain || parts_.size() > 1)) options_.onDivergence(walker.location());
        if (parts_.size() > 1) {
            considerCheckpoint(walker);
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

    void considerCheckpoint(const Walker& walker) {
        const Checkpoint& latest = checkpoints_.back();
        if (walker.numOperations() - latest.walker.numOperations() < minOperationsPerCheckpoint) return;
        if (latest.state && (waiting_.empty() || waiting_.back().depth < latest.depth)) releaseCheckpoint();
        if (spareCopies_.empty() && !addSpareCopy()) return;
        state::setToClone(*spareCopies_.back(), state_);
        checkpoints_.push_back({walker, path_.size(), std::move(spareCopies_.back())});
        spareCopies_.pop_back();
    }

    /// A copy only saves time, so if memory refuses one, the shots replay their gates instead.
    bool addSpareCopy() {
        if (!maxCopies_) maxCopies_ = checkpointsThatFit(state_);
        if (std::ssize(checkpoints_) > *maxCopies_) return false;
        try {
            spareCopies_.push_back(std::make_unique<Register>(state_.spec()));
        } catch (const InputError&) {
            maxCopies_ = std::ssize(checkpoints_) - 1;
            return false;
        }
        return true;
    }

    void releaseCheckpoint() {
        spareCopies_.push_back(std::move(checkpoints_.back().state));
        checkpoints_.pop_back();
    }

    const Course& course_;
    Register& state_;
    const ShotTreeOptions& options_;
    std::optional<Index> maxCopies_;

    std::vector<Decision> path_;   ///< Of the group being followed. Every waiting group shares a beginning with it.
    std::vector<Branch> waiting_;  ///< The deepest is last.
    std::vector<Checkpoint> checkpoints_;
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
    const Index amplitudeUpdates = powerOfTwo(state.spec().device == Device::gpu ? 36 : 30);
    return std::clamp(amplitudeUpdates / state.numLocalAmps(), fewest, most);
}

void runShotTree(const Course& course, Register& state, const ShotTreeOptions& options) {
    state.fuse([&] { ShotTree(course, state, options).run(); });
}

}  // namespace quest::circuit
