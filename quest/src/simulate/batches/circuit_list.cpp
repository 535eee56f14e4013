#include "simulate/batches/circuit_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/backend/ranks.hpp"
#include "core/backend/thread_limit.hpp"
#include "core/state/capacity.hpp"
#include "core/state/environment.hpp"
#include "simulate/batches/one_set.hpp"
#include "simulate/batches/team.hpp"
#include "simulate/plan.hpp"
#include "simulate/run.hpp"
#include "simulate/shot_run.hpp"
#include "simulate/shots/threads.hpp"

namespace quest::circuit {

namespace {

/// The user's handler, a file and other ranks all need the calling thread, and the circuits in order.
bool mayLeaveCaller(const RunOptions& options) {
    return !options.onProgress && options.statePath.empty() && options.device != Device::gpu &&
           (ranks::count() == 1 || (options.distribution == 0 && !options.isCollective));
}

/// The plan has the time of one thread.
bool suitsOneThread(const Plan& plan, const RunOptions& options, int numThreads, std::size_t bytesPerThread) {
    constexpr std::size_t registersPerThread = 8;
    const int numBits = plan.numQubits * (plan.isDensityMatrix ? 2 : 1);
    const bool mayUseGpu = environment::current().isGpuAccelerated && options.device != Device::cpu;
    return suitsStateForEachThread(numBits, numThreads) &&
           (registersPerThread * bytesPerAmplitude(options.precision) << numBits) <= bytesPerThread &&
           !(mayUseGpu && std::min(plan.gpuSeconds, plan.waveSeconds) * numThreads < plan.cpuSeconds);
}

/// Leaves out the circuits that must run on the calling thread, and those that are refused: running those in turn
/// gives the same error on any number of threads.
void runOnTeam(std::span<const ListedCircuit> circuits, std::span<const Index> positions, int numThreads,
               std::span<std::optional<RunResult>> results) {
    const std::size_t bytesPerThread = availableBytes(Device::cpu) / numThreads;
    Team team(numThreads);
    const auto runOne = [&](Index item, int thread) {
        const auto& [program, inputs, given] = circuits[positions[item]];
        RunOptions options = given;
        try {
            const BoundProgram bound = bindProgram(*program, inputs, options);
            const DryRun dryRun = makeDryRun(bound);
            if (!suitsOneThread(makePlan(*program, dryRun, options), options, numThreads, bytesPerThread)) return;
            options.device = Device::cpu;
            if (thread > 0 && interruptHandler.load() != nullptr)
                options.onProgress = [&team](RunPhase /*phase*/, double /*fraction*/) { return !team.isAbandoned(); };
            results[positions[item]] = run(bound, dryRun, options);
        } catch (const CircuitError&) {
            return;
        }
    };
    team.forEach(std::ssize(positions), runOne, throwIfInterrupted);
}

RunResult runInTurn(const ListedCircuit& circuit, Index position) try {
    const ThreadLimit limit(circuit.options.maxThreads);
    const BoundProgram bound = bindProgram(*circuit.program, circuit.inputs, circuit.options);
    return run(bound, makeDryRun(bound), circuit.options);
} catch (const SourceError& error) {
    failInPart(error, "circuit", position);
} catch (const CircuitError& error) {
    throw CircuitError(error.fault(), fmt::format("In circuit {}, numbered from 0: {}", position, error.what()));
}

}  // namespace

std::vector<RunResult> runList(std::vector<ListedCircuit> circuits) {
    int numOffered = numThreadsForShots();
    std::vector<Index> positions;
    for (Index k = 0; k < std::ssize(circuits); k++) {
        RunOptions& options = circuits[k].options;
        if (!mayLeaveCaller(options)) continue;
        const ranks::Alone alone;
        if (!options.seed) options.seed = drawSeed();
        numOffered = std::min(numOffered, options.maxThreads.value_or(numOffered));
        positions.push_back(k);
    }
    // With only a few circuits, the threads are better spent on the shots and the amplitudes of each.
    std::vector<std::optional<RunResult>> found(circuits.size());
    const auto numThreads = static_cast<int>(std::min<Index>(numOffered, std::ssize(positions)));
    if (numThreads > 1 && 2 * numThreads > numOffered) runOnTeam(circuits, positions, numThreads, found);

    std::vector<RunResult> results;
    results.reserve(circuits.size());
    for (std::optional<RunResult>& result : found) {
        results.push_back(result ? std::move(*result) : runInTurn(circuits[results.size()], std::ssize(results)));
        if (results.back().wasCancelled) return std::vector(circuits.size(), results.back());
    }
    return results;
}

}  // namespace quest::circuit
