#include "simulate/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "circuit/flatten.hpp"
#include "core/backend/ranks.hpp"
#include "core/operations/gates.hpp"
#include "core/state/probabilities.hpp"
#include "simulate/live_run.hpp"
#include "simulate/plan.hpp"
#include "simulate/run_flat.hpp"
#include "simulate/run_record.hpp"
#include "simulate/sampling.hpp"
#include "simulate/shot_run.hpp"
#include "simulate/shots/draws.hpp"

namespace quest::circuit {

namespace {

Register registerFor(const RegisterSpec& spec, bool isModel) {
    return isModel ? Register(spec, Register::Modelled{}) : Register(spec);
}

/// Gives a state vector this total probability.
void scaleToNorm(Register& state, Real norm) {
    state.apply(gates::phase(std::sqrt(norm) / std::sqrt(state::probabilityOf(state)), {}));
}

/// A run in which each history interprets the program.
class InterpretedRun {
public:
    InterpretedRun(const BoundProgram& bound, const Plan& plan, const RegisterSpec& spec, const RunOptions& options)
        : options_(options),
          plan_(plan),
          context_{bound, plan.places, true, needsState() || !bound.program.bases.empty(), !isModel(), isModel()},
          run_(bound, plan, spec, options, registerSizesOf(bound.program), placedObservable(plan, options)),
          state_(registerFor(spec, isModel())) {}

    RunResult run() {
        RunResult result = run_.run({}, [this](const ShotShare& share) {
            run_.walkTree(TrajectoryRunner(context_), state_, run_.treeOptions(share), visitor());
        });
        result.traffic = state_.traffic();
        return result;
    }

private:
    [[nodiscard]] bool isModel() const { return options_.modelledRankBits.has_value(); }

    [[nodiscard]] bool needsState() const { return options_.observable || !options_.statePath.empty(); }

    ShotVisitor<TrajectoryRunner> visitor() {
        ShotVisitor<TrajectoryRunner> visitor;
        visitor.onEnd = [this](const TrajectoryRunner& trajectory, Register& state, ShotGroup group, int thread) {
            run_.count(group, thread, [&](ShotGroup shots, Tally& tally) { finish(trajectory, state, shots, tally); });
        };
        visitor.onSnapshot = [this](const TrajectoryRunner& trajectory, Register& state, ShotGroup group, Index turn) {
            run_.keeper().visit(state, trajectory, group, turn);
        };
        if (!options_.statePath.empty() && options_.numShots > 1)
            visitor.onDivergence = [this](Location location) {
                context_.boundProgram.program.sources.fail(location,
                                                           "from here on, the state differs from shot to shot; to save "
                                                           "the state of one shot, run just one (--shots 1)");
            };
        return visitor;
    }

    void finish(const TrajectoryRunner& trajectory, Register& state, ShotGroup group, Tally& tally) {
        state.flushed().wait();
        Stopwatch stopwatch;
        tally.addHistory(group, sample(trajectory.outputs(), state, group));
        tally.addRuleUses(trajectory.noiseRuleUses(), group.count);
        tally.samplingSeconds += stopwatch.lap();
        run_.observe(state, trajectory.isNormalised(), group, tally);
        if (options_.statePath.empty()) return;
        if (isModel()) return state.synchronise();
        if (!trajectory.isNormalised()) scaleToNorm(state, 1);
        run_.saveState(state);
    }

    /// A change of basis is part of the measurement, so it takes no noise, and is undone if the state is wanted.
    Counts sample(const Outputs& outputs, Register& state, ShotGroup group) const {
        const Program& program = context_.boundProgram.program;
        std::vector<Operation> rotations;
        for (const MeasurementBasis& basis : program.bases) {
            std::vector<int> places;
            for (const int qubit : basis.qubits) {
                places.push_back(plan_.places[qubit]);
                if (std::ranges::count(outputs.bits, places.back(), &OutputBit::place) == 0)
                    program.sources.fail(basis.location,
                                         fmt::format("this result pragma needs a terminal measurement of qubit {}, but "
                                                     "the circuit keeps none; add one, or remove every 'measure'",
                                                     qubit));
            }
            rotations.push_back(placed(operationOf(basis.rotation), places));
        }
        for (const Operation& rotation : rotations) state.apply(rotation);
        RandomStream random = streamAtEnd(run_.seed(), group.first);
        Counts drawn = sampleBits(state, outputs, group.count, random, run_.emptyCounts());
        if (needsState())
            for (const Operation& rotation : rotations) state.apply(inverted(rotation));
        return drawn;
    }

    const RunOptions& options_;
    const Plan& plan_;
    RunContext context_;
    ShotRun run_;
    Register state_;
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
    const auto restoreNorm = [&](const TrajectoryRunner& /*trajectory*/, Register& ended, ShotGroup /*group*/,
                                 int /*thread*/) {
        if (mayChangeNorm && norm > 0) scaleToNorm(ended, norm);
    };
    runShotTree(TrajectoryRunner(context), state, {.seed = seed, .startsAtZero = startsAtZero}, {.onEnd = restoreNorm});
}

/// The choice changes what a seed draws, so it depends on neither the device, the threads nor the ranks. One history
/// would not repay flattening.
std::optional<FlatCircuit> flattenIfSuited(const BoundProgram& bound, const Plan& plan, const RunOptions& options) {
    constexpr std::int64_t maxSteps = 1 << 20;
    if (!plan.mayFork || plan.isDensityMatrix || options.numShots == 1 || !options.statePath.empty() ||
        options.modelledRankBits)
        return std::nullopt;
    return flatten(bound, {.keepsState = options.observable != nullptr, .maxSteps = maxSteps});
}

RunResult runInterpreted(const BoundProgram& bound, const DryRun& dryRun, const Plan& plan, const RunOptions& options) {
    const RegisterSpec spec = deploy(bound, plan, options);
    const ranks::Alone alone(!isShared(spec, options));
    if (!options.modelledRankBits) checkRecordFits(bound.program, dryRun, options.numShots, options.recordsShots);
    return InterpretedRun(bound, plan, spec, options).run();
}

}  // namespace

std::vector<Index> registerSizesOf(const Program& program) {
    if (measuresEveryQubit(program)) return {program.numQubits};
    std::vector<Index> sizes;
    sizes.reserve(program.registers.size());
    for (const BitRegister& output : program.registers) sizes.push_back(output.size);
    return sizes;
}

BoundProgram bindProgram(const Program& program, const InputValues& inputs, const RunOptions& options) {
    return {program, inputs, options.noise != nullptr ? Noise(*options.noise, program) : Noise()};
}

RunResult run(const BoundProgram& bound, const DryRun& dryRun, const RunOptions& options) {
    if (const std::optional<LivePlan> live = planLiveQubits(bound, dryRun, options)) {
        RunResult result = runLiveQubits(bound, *live, options);
        result.numGates = dryRun.numGates;
        return result;
    }
    const Plan plan = makePlan(bound.program, dryRun, options);
    const std::optional<FlatCircuit> flat = flattenIfSuited(bound, plan, options);
    RunResult result =
        flat ? runFlat(bound, {*flat, registerSizesOf(bound.program), placedObservable(plan, options)}, plan, options)
             : runInterpreted(bound, dryRun, plan, options);
    result.numGates = dryRun.numGates;
    return result;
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
