#include "simulate/live_run.hpp"

#include <algorithm>

#include "core/state/initialisations.hpp"
#include "simulate/apply_gate.hpp"
#include "simulate/join_shots.hpp"
#include "simulate/run.hpp"
#include "simulate/run_flat.hpp"
#include "simulate/shot_run.hpp"

namespace quest::circuit {

namespace {

/// Counts the passes of a shot that takes every gate.
RunResult modelPart(const BoundProgram& bound, const FlatCircuit& part, const RunOptions& options) {
    const Plan plan = makePlan(part, options);
    Register state(deploy(bound, plan, options), Register::Modelled{});
    state::setClassical(state, 0);
    for (const FlatStep& step : part.steps) {
        if (step.kind == FlatStep::Kind::measure || step.kind == FlatStep::Kind::reset) state.flushed();
        if (step.kind != FlatStep::Kind::gate || part.gates[step.gate].kind != Event::Kind::gate) continue;
        Event gate = part.gates[step.gate];
        gate.qubits = step.qubits;
        applyGate(state, gate, plan.places);
    }
    state.flushed();
    return {.spec = state.spec(), .traffic = state.traffic()};
}

class LiveRun {
public:
    LiveRun(const BoundProgram& bound, const LivePlan& plan, const RunOptions& options)
        : bound_(bound), plan_(plan), options_(options) {
        if (plan.parts)
            for (const CircuitPart& part : plan.parts->parts)
                totalSeconds_ += sizeOfRun(part.circuit, options).fixedSeconds;
        if (plan.ofShots) totalSeconds_ += plan.ofShots->size.fixedSeconds;
        if (plan.ofObservable) totalSeconds_ += plan.ofObservable->size.fixedSeconds;
    }

    /// The widest state goes first, so that one which does not fit is refused at once.
    RunResult run() && try {
        const int ofShots = plan_.parts ? plan_.parts->peak : plan_.ofShots ? plan_.ofShots->size.numQubits : 0;
        const bool observesFirst = plan_.ofObservable && plan_.ofObservable->size.numQubits >= ofShots;
        if (plan_.ofObservable && observesFirst) runCone(*plan_.ofObservable);
        if (plan_.parts) runParts(plan_.parts->parts);
        if (plan_.ofShots) countOnCone(*plan_.ofShots);
        if (plan_.ofObservable && !observesFirst) runCone(*plan_.ofObservable);
        return std::move(total_);
    } catch (const Cancelled&) {
        return {.wasCancelled = true};
    }

private:
    /// The first state's seed is the run's own, and gives the others theirs.
    [[nodiscard]] std::uint64_t nextSeed() const { return philox(total_.seed, UINT64_MAX, numStates_).high; }

    /// `simulate` runs one state with the options that it is given.
    template <typename Simulate>
    Counts runState(RunOptions options, double seconds, const Simulate& simulate) {
        if (numStates_ > 0) options.seed = nextSeed();
        if (options.onProgress)
            options.onProgress = [&](RunPhase phase, double fraction) {
                return options_.onProgress(phase, std::min(1.0, (secondsDone_ + (fraction * seconds)) / totalSeconds_));
            };
        RunResult result = simulate(options);
        if (result.wasCancelled) throw Cancelled();
        secondsDone_ += seconds;
        if (numStates_++ == 0) {
            total_.seed = result.seed;
            total_.spec = result.spec;
            total_.traffic = result.traffic;
        }
        if (options.observable) {
            total_.expectation = result.expectation;
            total_.expectationError = result.expectationError;
        }
        total_.numHistories = std::max(total_.numHistories, result.numHistories);
        total_.simulationSeconds += result.simulationSeconds;
        total_.samplingSeconds += result.samplingSeconds;
        total_.observableSeconds += result.observableSeconds;
        return std::move(result.counts);
    }

    Counts runCone(const ConeRun& cone) {
        return runState(cone.options, cone.size.fixedSeconds, [&](const RunOptions& options) {
            return circuit::run(cone.narrowed(bound_), cone.dryRun, options);
        });
    }

    void countOnCone(const ConeRun& cone) {
        total_.counts = runCone(cone);
        std::vector<double> uses(total_.counts.noiseRuleUses().begin(), total_.counts.noiseRuleUses().end());
        for (std::size_t rule = 0; rule < uses.size(); rule++)
            uses[rule] += static_cast<double>(cone.cone.usesLeftOut[rule]);
        total_.counts.setNoiseRuleUses(std::move(uses));
    }

    Counts runPart(const FlatCircuit& part, const std::vector<Index>& registerSizes, bool recordsShots) {
        RunOptions forPart = options_;
        forPart.observable = nullptr;
        forPart.recordsShots = recordsShots;
        return runState(forPart, sizeOfRun(part, forPart).fixedSeconds, [&](const RunOptions& options) {
            if (options.modelledRankBits) return modelPart(bound_, part, options);
            return runFlat(bound_, {part, registerSizes}, makePlan(part, options), options);
        });
    }

    void runParts(const std::vector<CircuitPart>& parts) {
        const std::vector<Index> registerSizes = registerSizesOf(bound_.program);
        if (parts.size() == 1 || options_.modelledRankBits) {
            total_.counts = runPart(parts[0].circuit, registerSizes, options_.recordsShots);
            return;
        }
        std::optional<ShotJoiner> joiner;
        for (const auto& [part, positions] : parts) {
            const Counts counts = runPart(part, {std::ssize(positions)}, false);
            Stopwatch stopwatch;
            if (!joiner)
                joiner.emplace(Counts(registerSizes), options_.numShots, philox(nextSeed(), UINT64_MAX, 0).high);
            joiner->add(counts, positions);
            if (&part == &parts.back().circuit) total_.counts = std::move(*joiner).finish(options_.recordsShots);
            total_.samplingSeconds += stopwatch.lap();
        }
    }

    const BoundProgram& bound_;
    const LivePlan& plan_;
    const RunOptions& options_;
    RunResult total_;
    std::uint64_t numStates_ = 0;
    double totalSeconds_ = 0;
    double secondsDone_ = 0;
};

}  // namespace

RunResult runLiveQubits(const BoundProgram& bound, const LivePlan& plan, const RunOptions& options) {
    return LiveRun(bound, plan, options).run();
}

}  // namespace quest::circuit
