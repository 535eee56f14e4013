#include "simulate/batches/means.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/ranks.hpp"
#include "core/state/expectations.hpp"
#include "core/state/probabilities.hpp"
#include "simulate/batches/task.hpp"
#include "simulate/shot_run.hpp"

namespace quest::circuit {

namespace {

/// West's weighted update of means and their squared deviations.
class Means {
public:
    Means(const Batch& query, std::span<const int> places)
        : readings_(query, places),
          numObservables_(std::ssize(query.observables)),
          values_(numObservables_ +
                  (query.probabilities != nullptr ? powerOfTwo(static_cast<int>(query.qubits.size())) : 0)),
          means_(values_.size()),
          squaredDeviations_(numObservables_) {}

    void add(Register& state, bool isNormalised, Index numShots) {
        const Real norm = isNormalised ? 1 : state::probabilityOf(state);
        for (Index k = 0; k < numObservables_; k++)
            values_[k] = state::expectationOfPauliSum(state, readings_.observables[k]).real();
        if (std::ssize(values_) > numObservables_)
            state::probabilitiesOfAllOutcomes(state, readings_.qubits, &values_[numObservables_]);
        const auto weight = static_cast<Real>(numShots);
        numShots_ += weight;
        for (Index k = 0; k < std::ssize(values_); k++) {
            const Real value = values_[k] / norm;
            const Real deviation = value - means_[k];
            means_[k] += deviation * (weight / numShots_);
            if (k < numObservables_) squaredDeviations_[k] += weight * deviation * (value - means_[k]);
        }
    }

    void writeTo(const Batch& query) const {
        const auto narrowed = [](Real mean) { return static_cast<double>(mean); };
        std::transform(means_.begin(), means_.begin() + numObservables_, query.energies, narrowed);
        std::transform(means_.begin() + numObservables_, means_.end(), query.probabilities, narrowed);
        for (Index k = 0; k < numObservables_ && query.errors != nullptr && numShots_ > 1; k++)
            query.errors[k] = narrowed(std::sqrt(squaredDeviations_[k] / (numShots_ * (numShots_ - 1))));
    }

    /// Hands the sums to a WordWriter or a WordReader.
    template <typename Archive>
    void archive(Archive& fields) {
        fields(numShots_);
        for (std::vector<Real>* const sums : {&means_, &squaredDeviations_})
            for (Real& sum : *sums) fields(sum);
    }

private:
    PlacedReadings readings_;
    Index numObservables_;
    std::vector<Real> values_;  ///< The energies, and then the probabilities.
    std::vector<Real> means_;
    std::vector<Real> squaredDeviations_;
    Real numShots_ = 0;
};

}  // namespace

RunResult findMeans(const Batch& query, const BoundProgram& bound, const RunOptions& options) {
    const DryRun dryRun = makeDryRun(bound);
    const Plan plan = planRun(query, bound.program, dryRun, options);
    RunResult result{.spec = deploy(bound, plan, options), .numGates = dryRun.numGates};
    const ranks::Alone alone(!isShared(result.spec, options));
    Register state(result.spec);
    result.seed = options.seed ? *options.seed : drawSeed();

    Means means(query, plan.places);
    const auto archive = [&](auto& fields) {
        means.archive(fields);
        fields(result.numHistories);
    };
    std::optional<ShotProgress> progress;
    if (options.journal != nullptr)
        progress.emplace(options, EntryKind::means, plan, result.spec, Fingerprint(), 1, archive, archive);
    const RunContext context{.boundProgram = bound, .places = plan.places, .keepsState = true};
    ShotTreeOptions tree{.numShots = options.numShots,
                         .seed = result.seed,
                         .maxSavedStates = options.maxSavedStates,
                         .expectedOperations = plan.numOperations,
                         .progress = progress ? &*progress : nullptr};
    const auto addHistory = [&](const TrajectoryRunner& trajectory, Register& ended, ShotGroup group, int /*thread*/) {
        const auto add = [&](ShotGroup shots) {
            means.add(ended, trajectory.isNormalised(), shots.count);
            result.numHistories++;
        };
        progress ? progress->count(group, 0, add) : add(group);
    };
    double fractionDone = 0;
    if (ranks::any(options.onProgress != nullptr))
        tree.onProgress = [&](double fraction) {
            fractionDone = std::clamp(fraction, fractionDone, 1.0);
            if (ranks::any(options.onProgress && !options.onProgress(RunPhase::simulating, fractionDone)))
                throw Cancelled();
            if (progress) progress->poll(false);
        };
    const auto simulate = [&](const ShotShare& share) {
        tree.share = share;
        runShotTree(TrajectoryRunner(context), state, tree, {.onEnd = addHistory});
    };
    progress ? progress->forEachStart({}, false, simulate) : simulate({});
    means.writeTo(query);
    result.traffic = state.traffic();
    return result;
}

}  // namespace quest::circuit
