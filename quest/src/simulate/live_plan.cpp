#include "simulate/live_plan.hpp"

#include <algorithm>
#include <numeric>

#include "circuit/flatten.hpp"
#include "core/backend/ranks.hpp"
#include "core/state/capacity.hpp"
#include "core/state/environment.hpp"
#include "simulate/join_shots.hpp"
#include "simulate/run.hpp"

namespace quest::circuit {

namespace {

bool holdsWholeState(const BoundProgram& bound, const RunOptions& options) {
    return isChosen(LiveQubits::off) || bound.isLeftOut != nullptr || options.distribution == 1 ||
           !options.statePath.empty() || options.modelledRankBits.value_or(0) > 0;
}

/// The search must cost little beside the run. For a circuit that looks as if it needs all its qubits, it must cost
/// little even if a GPU does the run a thousand times faster than the fixed costs say.
bool repaysSearch(const DryRun& dryRun, const RunSize& whole) {
    constexpr double secondsToStart = 1e-3;
    constexpr double secondsPerStep = 2e-6;
    const double search = secondsToStart + (secondsPerStep * static_cast<double>(dryRun.numGates + dryRun.numChannels));
    const double minRatio = dryRun.looksDense ? 1e5 : 20;
    return whole.fixedSeconds > minRatio * search;
}

int maxQubitsInMemory(const RunOptions& options) {
    if (options.modelledRankBits) return maxVectorQubits;
    const auto onDevice = [&](Device device) {
        return maxQubitsOnAllRanks(
            {1, false, options.precision, device, false, options.distribution != 0 ? ranks::numBits() : 0});
    };
    const bool hasGpu = environment::isLive() && environment::current().isGpuAccelerated;
    if (hasGpu && !options.device) return std::max(onDevice(Device::cpu), onDevice(Device::gpu));
    return onDevice(hasGpu ? options.device.value_or(Device::cpu) : Device::cpu);
}

std::optional<ConeRun> planCone(const BoundProgram& bound, const RunOptions& options, bool wantsOutcomes) {
    std::optional<EventCone> cone = findEventCone(bound, options.observable.get(), wantsOutcomes);
    if (!cone) return std::nullopt;
    ConeRun run{std::move(*cone), {}, options, {}};
    run.dryRun = makeDryRun(run.narrowed(bound));
    run.options.recordsShots &= wantsOutcomes;
    run.size = sizeOfRun(bound.program, run.dryRun, run.options);
    return run;
}

/// A part has a register of its own, which takes some time to set up however small it is.
std::optional<Narrowed> planParts(const BoundProgram& bound, const RunOptions& options, int maxQubits) {
    constexpr double secondsToSetUp = 5e-5;
    if (options.observable || options.method == Method::densityMatrix) return std::nullopt;
    std::optional<FlatCircuit> flat = flatten(bound);
    if (!flat) return std::nullopt;
    const NarrowingCosts costs{
        [&](const FlatCircuit& part) { return secondsToSetUp + sizeOfRun(part, options).fixedSeconds; },
        secondsToJoin(options.numShots, std::ssize(flat->outputs)), maxQubits};
    return narrow(std::move(*flat), costs);
}

RunSize sizeOf(const LivePlan& plan) {
    RunSize total = plan.parts ? RunSize{plan.parts->peak, plan.parts->seconds} : RunSize{};
    for (const std::optional<ConeRun>* run : {&plan.ofShots, &plan.ofObservable})
        if (*run)
            total = {std::max(total.numQubits, (*run)->size.numQubits), total.fixedSeconds + (*run)->size.fixedSeconds};
    return total;
}

/// The costs are rough, so a small gain is not worth the risk.
bool isBetter(const RunSize& live, const RunSize& whole, int maxQubits) {
    constexpr double minGain = 1.5;
    if (std::max(live.numQubits, whole.numQubits) > maxQubits) return live.numQubits < whole.numQubits;
    return minGain * live.fixedSeconds < whole.fixedSeconds;
}

/// Whoever asks for the expectation of a circuit that does not fit is better served by a refusal, which leads to the
/// expectation alone, than by a long wait for counts.
bool isTooSlow(const LivePlan& plan, const RunOptions& options) {
    if (options.patience) return sizeOf(plan).fixedSeconds > *options.patience;
    constexpr double patience = 10;
    return plan.ofObservable && sizeOf(plan).fixedSeconds > patience + (2 * plan.ofObservable->size.fixedSeconds);
}

}  // namespace

bool isChosen(LiveQubits choice) { return settings::get(Setting::liveQubits) == static_cast<std::int64_t>(choice); }

std::optional<LivePlan> planLiveQubits(const BoundProgram& bound, const DryRun& dryRun, const RunOptions& options) {
    if (holdsWholeState(bound, options)) return std::nullopt;
    const bool isForced = isChosen(LiveQubits::on);
    const RunSize whole = sizeOfRun(bound.program, dryRun, options);
    if (!isForced && !repaysSearch(dryRun, whole)) return std::nullopt;
    const int maxQubits = maxQubitsInMemory(options);

    LivePlan plan;
    RunOptions forShots = options;
    if (options.observable && bound.program.snapshots.empty()) {
        plan.ofObservable = planCone(bound, options, false);
        if (!plan.ofObservable || !(isForced || isBetter(plan.ofObservable->size, whole, maxQubits)))
            return std::nullopt;
        forShots.observable = nullptr;
    }
    plan.parts = planParts(bound, forShots, isForced ? 0 : maxQubits);
    if (!plan.parts) plan.ofShots = planCone(bound, forShots, true);
    if (!(plan.parts || plan.ofShots) || !(isForced || isBetter(sizeOf(plan), whole, maxQubits))) return std::nullopt;
    if (!isForced && whole.numQubits > maxQubits && isTooSlow(plan, options)) return std::nullopt;
    if (plan.parts) checkIndexAllows(bound.program, {.places = {}, .numQubits = plan.parts->peak}, options);
    return plan;
}

bool repaysStartingGpu(const BoundProgram& bound, const DryRun& dryRun, const RunOptions& options) {
    const std::optional<LivePlan> live = planLiveQubits(bound, dryRun, options);
    if (!live) return repaysStartingGpu(makePlan(bound.program, dryRun, options));
    Plan total;
    const auto add = [&](const Plan& plan) {
        total.cpuSeconds += plan.cpuSeconds;
        total.gpuSeconds += std::min({plan.cpuSeconds, plan.gpuSeconds, plan.waveSeconds});
    };
    if (live->parts)
        for (const CircuitPart& part : live->parts->parts) add(makePlan(part.circuit, options));
    for (const std::optional<ConeRun>* run : {&live->ofShots, &live->ofObservable})
        if (*run) add(makePlan(bound.program, (*run)->dryRun, (*run)->options));
    return repaysStartingGpu(total);
}

}  // namespace quest::circuit
