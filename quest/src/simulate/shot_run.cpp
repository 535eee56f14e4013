#include "simulate/shot_run.hpp"

#include <algorithm>

#include "core/backend/ranks.hpp"
#include "core/base/generator.hpp"
#include "core/state/expectations.hpp"
#include "core/state/probabilities.hpp"
#include "io/npy.hpp"
#include "simulate/shots/threads.hpp"

namespace quest::circuit {

namespace {

bool mayHaveManyGroups(const Plan& plan, const RunOptions& options) {
    return plan.mayFork && options.numShots > 1 && options.statePath.empty() && !options.modelledRankBits;
}

/// Ranks do not divide a run with snapshots. They then report progress together, which threads would put out of step.
int maxThreadsFor(const Program& program, const Plan& plan, const RunOptions& options) {
    const bool mayUseThreads =
        program.snapshots.empty() || (ranks::count() == 1 && mayPostponeVisits(program, plan.numSnapshotVisits));
    return mayHaveManyGroups(plan, options) && mayUseThreads ? numThreadsForShots() : 1;
}

/// Leaves room for a state that rounding has left far from normalised.
long double boundOf(std::span<const PauliTerm> observable) {
    long double bound = 0;
    for (const PauliTerm& term : observable) bound += std::abs(term.weight);
    return 2 * bound;
}

}  // namespace

std::uint64_t drawSeed() {
    std::uint64_t key = generator::key();
    ranks::broadcast(&key, sizeof key);
    return key & lowBits(std::numeric_limits<double>::digits);
}

ShotRun::ShotRun(const BoundProgram& bound, const Plan& plan, const RegisterSpec& spec, const RunOptions& options,
                 std::vector<Index> registerSizes, std::vector<PauliTerm> observable)
    : bound_(bound),
      plan_(plan),
      spec_(spec),
      options_(options),
      emptyCounts_(std::move(registerSizes)),
      observable_(std::move(observable)),
      seed_(options.seed ? *options.seed : drawSeed()),
      maxThreads_(maxThreadsFor(bound.program, plan, options)),
      isWatched_(ranks::any(options.onProgress != nullptr)) {
    if (!isModel() && (options.recordsShots || !bound.program.snapshots.empty()))
        keeper_ = std::make_unique<RecordKeeper>(bound.program, plan.places, emptyCounts_, options.numShots, seed_,
                                                 options.recordsShots);
    if (keeper_ && maxThreads_ > 1) keeper_->postponeVisits();
}

RunResult ShotRun::run(const Fingerprint& method, const std::function<void(const ShotShare& share)>& simulate) try {
    if (options_.journal != nullptr) openEntry(method);
    std::optional<Tally> shared = dividesAmongRanks() ? runOnReplicas(simulate) : std::nullopt;
    if (!shared) {
        // Ranks that failed may not be in step, so each must see to itself.
        isOutOfStep_ = dividesAmongRanks();
        const ranks::Alone alone(isOutOfStep_);
        simulateShare({}, simulate);
    }
    Tally tally = shared ? std::move(*shared) : sumTallies();
    Stopwatch merging;
    if (resumed_) tally.add(std::move(*resumed_));
    tally.counts.merge();
    if (progress_) progress_->finish([&](WordWriter& write) { tally.writeTo(write); });
    tally.counts.setNoiseRuleUses(tally.meanRuleUses());
    if (keeper_) tally.counts.setRecord(std::make_shared<RunRecord>(std::move(*keeper_).finish(tally)));

    RunResult result{.counts = std::move(tally.counts),
                     .seed = seed_,
                     .spec = spec_,
                     .numHistories = tally.numHistories,
                     .expectation = tally.expectation.mean(),
                     .expectationError = tally.expectation.standardError(),
                     .samplingSeconds = tally.samplingSeconds + merging.lap(),
                     .observableSeconds = tally.observableSeconds,
                     .writingSeconds = writingSeconds_};
    result.simulationSeconds =
        std::max(0.0, stopwatch_.lap() - result.samplingSeconds - result.observableSeconds - writingSeconds_);
    return result;
} catch (const Cancelled&) {
    return {.wasCancelled = true};
}

bool ShotRun::dividesAmongRanks() const {
    return ranks::count() > 1 && spec_.numRankBits == 0 && mayHaveManyGroups(plan_, options_) &&
           bound_.program.snapshots.empty();
}

/// Rounding could make unlike ranks divide a large group differently. The number of shots would show that.
std::optional<Tally> ShotRun::runOnReplicas(const std::function<void(const ShotShare&)>& simulate) {
    if (progress_)
        replicas_.emplace([this] { progress_->poll(true); }, options_.journal->secondsBetweenPolls());
    else
        replicas_ = Replicas();
    const bool hasSucceeded =
        replicas_->run([&] { simulateShare(ShotShare(numShots(), ranks::own(), ranks::count()), simulate); });
    replicas_.reset();
    if (!hasSucceeded) return std::nullopt;
    Tally tally = sumTallies();
    tally.addOtherRanks();
    if (tally.numShots + (resumed_ ? resumed_->numShots : 0) != numShots()) return std::nullopt;
    return tally;
}

void ShotRun::simulateShare(const ShotShare& share, const std::function<void(const ShotShare&)>& simulate) {
    tallies_.assign(maxThreads_, blankTally());
    progress_ ? progress_->forEachStart(share, replicas_.has_value(), simulate) : simulate(share);
}

void ShotRun::openEntry(const Fingerprint& method) {
    const auto readTotals = [this](WordReader& read) { resumed_.emplace(blankTally()).readFrom(read); };
    const auto writeTotals = [this](WordWriter& write) {
        Tally total = blankTally();
        for (const Tally& tally : tallies_) total.add(tally);
        if (replicas_) total.addOtherRanks();
        if (resumed_) total.add(*resumed_);
        total.writeTo(write);
    };
    progress_.emplace(options_, EntryKind::shots, plan_, spec_, method, maxThreads_, readTotals, writeTotals);
}

Tally ShotRun::blankTally() const {
    return {.counts = emptyCounts_,
            .expectation = ShotMean(boundOf(observable_)),
            .ruleUses = std::vector<WideInteger>(bound_.noise.numRules()),
            .keepsEndings = keeper_ && keeper_->needsEndings(),
            .endings = emptyCounts_};
}

/// The times become those of an average thread.
Tally ShotRun::sumTallies() {
    Stopwatch merging;
    const auto isUnused = [](const Tally& tally) { return tally.numHistories == 0; };
    tallies_.erase(std::remove_if(tallies_.begin() + 1, tallies_.end(), isUnused), tallies_.end());
    const int numTallies = static_cast<int>(tallies_.size());
    for (int stride = 1; stride < numTallies; stride *= 2) {
        constexpr Index minEntriesForThreads = 1 << 11;
        std::atomic<int> next = 0;
        runOnThreads(tallies_[0].counts.size() < minEntriesForThreads ? 1 : maxThreads_, [&](int /*thread*/) {
            for (int k = 2 * stride * next++; k + stride < numTallies; k = 2 * stride * next++)
                tallies_[k].add(std::move(tallies_[k + stride]));
        });
    }
    Tally sum = std::move(tallies_[0]);
    sum.samplingSeconds = (sum.samplingSeconds / numTallies) + merging.lap();
    sum.observableSeconds /= numTallies;
    return sum;
}

ShotTreeOptions ShotRun::treeOptions(const ShotShare& share) {
    ShotTreeOptions tree{.numShots = numShots(),
                         .seed = seed_,
                         .maxSavedStates = options_.maxSavedStates,
                         .share = share,
                         .maxThreads = maxThreads_,
                         .expectedOperations = plan_.numOperations,
                         .progress = progress_ ? &*progress_ : nullptr};
    if (isWatched_ || replicas_) tree.onProgress = [this](double fraction) { reportSimulated(fraction); };
    return tree;
}

void ShotRun::reportSimulated(double fraction) {
    fractionDone_ = std::clamp(fraction, fractionDone_, 1.0);
    report(RunPhase::simulating, fractionDone_);
}

void ShotRun::report(RunPhase phase, double fraction) {
    if (isCommitted_) return;
    const bool isCancelled = options_.onProgress && !options_.onProgress(phase, fraction);
    if (replicas_ ? isCancelled : isWatched_ && ranks::any(isCancelled)) throw Cancelled();
    if (replicas_) return replicas_->poll();
    if (!progress_ || phase != RunPhase::simulating) return;
    if (!isOutOfStep_) return progress_->poll(false);
    if (options_.journal->mustStop()) throw Cancelled();
}

void ShotRun::observe(Register& state, bool isNormalised, ShotGroup group, Tally& tally) const {
    if (!options_.observable) return;
    Stopwatch stopwatch;
    const Real norm = isNormalised ? 1 : state::probabilityOf(state);
    tally.expectation.add(state::expectationOfPauliSum(state, observable_).real() / norm, group.count);
    tally.observableSeconds += stopwatch.lap();
}

void ShotRun::saveState(Register& state) {
    Stopwatch stopwatch;
    files::writeNpy(state, options_.statePath, [this](double fraction) { report(RunPhase::writingState, fraction); });
    writingSeconds_ = stopwatch.lap();
    isCommitted_ = true;
}

}  // namespace quest::circuit
