#include "simulate/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "core/backend/ranks.hpp"
#include "core/base/generator.hpp"
#include "core/operations/gates.hpp"
#include "core/state/expectations.hpp"
#include "core/state/probabilities.hpp"
#include "io/npy.hpp"
#include "simulate/plan.hpp"
#include "simulate/run_record.hpp"
#include "simulate/sampling.hpp"
#include "simulate/shot_tree.hpp"

namespace quest::circuit {

namespace {

using Clock = std::chrono::steady_clock;

std::vector<Index> registerSizesOf(const Program& program) {
    if (measuresEveryQubit(program)) return {program.numQubits};
    std::vector<Index> sizes;
    sizes.reserve(program.registers.size());
    for (const BitRegister& output : program.registers) sizes.push_back(output.size);
    return sizes;
}

/// A default seed has few enough bits to survive JSON readers that hold numbers as doubles.
std::uint64_t drawSeed() {
    std::uint64_t key = generator::key();
    ranks::broadcast(&key, sizeof key);
    return key & lowBits(std::numeric_limits<double>::digits);
}

Register registerFor(const RegisterSpec& spec, bool isModel) {
    return isModel ? Register(spec, Register::Modelled{}) : Register(spec);
}

/// Gives a state vector this total probability.
void scaleToNorm(Register& state, Real norm) {
    state.apply(gates::phase(std::sqrt(norm) / std::sqrt(state::probabilityOf(state)), {}));
}

class Runner {
public:
    Runner(const BoundProgram& bound, const DryRun& dryRun, const RunOptions& options, Plan plan,
           const RegisterSpec& spec)
        : options_(options),
          plan_(std::move(plan)),
          context_{bound, plan_.places, true, needsState() || !bound.program.bases.empty(), !isModel(), isModel()},
          state_(registerFor(spec, isModel())),
          expectedOperations_(dryRun.numGates + (plan_.isDensityMatrix ? dryRun.numChannels : 0)) {
        result_.counts = Counts(registerSizesOf(bound.program));
        result_.seed = options.seed ? *options.seed : drawSeed();
        result_.spec = state_.spec();
        result_.numGates = dryRun.numGates;
        if (!isModel() && (options.recordsShots || !bound.program.snapshots.empty()))
            keeper_.emplace(context_, result_.counts, options.numShots, result_.seed, options.recordsShots);
    }

    RunResult run() {
        try {
            runShotTree(context_, state_, treeOptions());
        } catch (const Cancelled&) {
            return {.wasCancelled = true};
        }
        result_.counts.merge();
        result_.counts.setNoiseRuleUses(meanRuleUses());
        if (keeper_) result_.counts.setRecord(std::make_shared<RunRecord>(std::move(*keeper_).finish(result_.counts)));
        result_.traffic = state_.traffic();
        lap(result_.samplingSeconds);
        const auto shots = static_cast<Real>(options_.numShots);
        if (shots > 1) result_.expectationError = std::sqrt(squaredDeviations_ / (shots * (shots - 1)));
        return std::move(result_);
    }

private:
    [[nodiscard]] bool isModel() const { return options_.modelledRankBits.has_value(); }

    [[nodiscard]] bool needsState() const { return options_.observable || !options_.statePath.empty(); }

    ShotTreeOptions treeOptions() {
        ShotTreeOptions tree{isModel() ? 1 : options_.numShots, result_.seed, options_.maxSavedStates};
        tree.onEnd = [this](const TrajectoryRunner& trajectory, ShotGroup group, RandomStream& random) {
            finish(trajectory, group, random);
        };
        if (keeper_)
            tree.onSnapshot = [this, &keeper = *keeper_](const TrajectoryRunner& trajectory, ShotGroup group) {
                keeper.visit(state_, trajectory, group);
            };
        tree.expectedOperations = expectedOperations_;
        if (isWatched_)
            tree.onProgress = [this](double fraction) {
                fractionDone_ = std::clamp(fraction, fractionDone_, 1.0);
                report(RunPhase::simulating, fractionDone_);
            };
        if (!options_.statePath.empty() && options_.numShots > 1)
            tree.onDivergence = [this](Location location) {
                context_.boundProgram.program.sources.fail(location,
                                                           "from here on, the state differs from shot to shot; to save "
                                                           "the state of one shot, run just one (--shots 1)");
            };
        return tree;
    }

    void finish(const TrajectoryRunner& trajectory, ShotGroup group, RandomStream& random) {
        state_.flushed().wait();
        result_.numHistories++;
        lap(result_.simulationSeconds);
        sample(trajectory.outputs(), group, random);
        const std::vector<Index> uses = trajectory.noiseRuleUses();
        for (std::size_t k = 0; k < uses.size(); k++) totalRuleUses_[k] += WideInteger{uses[k]} * group.count;
        lap(result_.samplingSeconds);
        if (options_.observable) {
            observe(trajectory, group.count);
            lap(result_.observableSeconds);
        }
        if (!options_.statePath.empty() && isModel()) {
            state_.synchronise();
        } else if (!options_.statePath.empty()) {
            if (!trajectory.isNormalised()) scaleToNorm(state_, 1);
            files::writeNpy(state_, options_.statePath,
                            [this](double fraction) { report(RunPhase::writingState, fraction); });
            lap(result_.writingSeconds);
            isCommitted_ = true;
        }
    }

    /// A change of basis is part of the measurement, so it takes no noise, and is undone if the state is wanted.
    void sample(const Outputs& outputs, ShotGroup group, RandomStream& random) {
        const Program& program = context_.boundProgram.program;
        std::vector<Operation> rotations;
        for (const MeasurementBasis& basis : program.bases) {
            std::vector<int> places;
            for (const int qubit : basis.qubits) {
                places.push_back(context_.places[qubit]);
                if (std::ranges::count(outputs.bits, places.back(), &OutputBit::place) == 0)
                    program.sources.fail(basis.location,
                                         fmt::format("this result pragma needs a terminal measurement of qubit {}, but "
                                                     "the circuit keeps none; add one, or remove every 'measure'",
                                                     qubit));
            }
            rotations.push_back(placed(operationOf(basis.rotation), places));
        }
        for (const Operation& rotation : rotations) state_.apply(rotation);
        Counts drawn = sampleBits(state_, outputs, group.count, random, result_.counts);
        if (keeper_) keeper_->noteOutcomes(group, drawn);
        result_.counts.add(std::move(drawn));
        if (needsState())
            for (const Operation& rotation : rotations) state_.apply(inverted(rotation));
    }

    /// The whole part is found in integers, so that a number which all shots share stays exact.
    [[nodiscard]] std::vector<double> meanRuleUses() const {
        const Index shots = options_.numShots;
        std::vector<double> means;
        means.reserve(totalRuleUses_.size());
        for (const WideInteger total : totalRuleUses_) {
            const WideInteger whole = total / shots;
            means.push_back(static_cast<double>(whole) +
                            (static_cast<double>(total % shots) / static_cast<double>(shots)));
        }
        return means;
    }

    /// West's weighted update of a mean and its squared deviations.
    void observe(const TrajectoryRunner& trajectory, Index numShots) {
        const Real norm = trajectory.isNormalised() ? 1 : state::probabilityOf(state_);
        const Real value = state::expectationOfPauliSum(state_, observable_).real() / norm;
        const Real deviation = value - result_.expectation;
        numShotsObserved_ += numShots;
        result_.expectation += deviation * (static_cast<Real>(numShots) / static_cast<Real>(numShotsObserved_));
        squaredDeviations_ += static_cast<Real>(numShots) * deviation * (value - result_.expectation);
    }

    /// Once the state's file is in place, the run can no longer be undone.
    void report(RunPhase phase, double fraction) const {
        if (isWatched_ && !isCommitted_ && ranks::any(options_.onProgress && !options_.onProgress(phase, fraction)))
            throw Cancelled();
    }

    void lap(double& seconds) {
        const Clock::time_point now = Clock::now();
        seconds += std::chrono::duration<double>(now - lastLap_).count();
        lastLap_ = now;
    }

    const RunOptions& options_;
    Clock::time_point lastLap_ = Clock::now();
    Plan plan_;
    RunContext context_;
    Register state_;
    Index expectedOperations_;
    std::vector<PauliTerm> observable_ = placedObservable(plan_, options_);

    RunResult result_;
    std::optional<RecordKeeper> keeper_;
    std::vector<WideInteger> totalRuleUses_ = std::vector<WideInteger>(context_.boundProgram.noise.numRules());
    Index numShotsObserved_ = 0;
    Real squaredDeviations_ = 0;
    double fractionDone_ = 0;
    bool isCommitted_ = false;
    bool isWatched_ = ranks::any(options_.onProgress != nullptr);
};

void runInPlace(Register& state, const BoundProgram& bound, const RunOptions& options, bool startsAtZero) {
    const ranks::Alone alone(!state.isDistributed());
    checkSameOnAllRanks(bound, options);
    if (!state.isDensityMatrix()) checkNeedsNoDensityMatrix(bound.program, "use a Qureg from createDensityQureg");
    const std::uint64_t seed = options.seed ? *options.seed : state.drawKey();
    RunContext context{bound, std::vector<int>(bound.program.numQubits), startsAtZero, true};
    std::iota(context.places.begin(), context.places.end(), 0);
    const bool mayChangeNorm =
        !state.isDensityMatrix() && (bound.noise.affectsGates() || !bound.program.channels.empty());
    const Real norm = mayChangeNorm && !startsAtZero ? state::probabilityOf(state) : 1;
    const auto restoreNorm = [&](const TrajectoryRunner& /*trajectory*/, ShotGroup /*group*/,
                                 RandomStream& /*random*/) {
        if (mayChangeNorm && norm > 0) scaleToNorm(state, norm);
    };
    runShotTree(context, state, {.seed = seed, .onEnd = restoreNorm});
}

}  // namespace

BoundProgram bindProgram(const Program& program, const InputValues& inputs, const RunOptions& options) {
    return {program, inputs, options.noise != nullptr ? Noise(*options.noise, program) : Noise()};
}

RunResult run(const BoundProgram& bound, const DryRun& dryRun, const RunOptions& options) {
    Plan plan = makePlan(bound.program, dryRun, options);
    const RegisterSpec spec = deploy(bound, plan, options);
    const ranks::Alone alone(!isShared(spec, options));
    if (!options.modelledRankBits) checkRecordFits(bound.program, dryRun, options.numShots, options.recordsShots);
    return Runner(bound, dryRun, options, std::move(plan), spec).run();
}

void applyTo(Register& state, const BoundProgram& bound, const RunOptions& options) {
    runInPlace(state, bound, options, false);
}

void setToShot(Register& state, const BoundProgram& bound, const RunOptions& options) {
    runInPlace(state, bound, options, true);
}

Counts sampleQubits(Register& state, std::span<const int> qubits, Index numShots, std::uint64_t seed) {
    if (state.isDistributed()) ranks::noteSharedWork(Fingerprint().add(numShots, seed));
    Outputs outputs;
    for (const int qubit : qubits) outputs.bits.push_back({.place = qubit});
    RandomStream random(seed);
    Counts counts = sampleBits(state, outputs, numShots, random, Counts({std::ssize(qubits)}));
    counts.merge();
    return counts;
}

}  // namespace quest::circuit
