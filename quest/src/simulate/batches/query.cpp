#include "simulate/batches/query.hpp"

#include <algorithm>

#include "core/backend/ranks.hpp"
#include "core/backend/thread_limit.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/capacity.hpp"
#include "simulate/batches/arrays.hpp"
#include "simulate/batches/one_by_one.hpp"
#include "simulate/batches/replicas.hpp"
#include "simulate/batches/rounds.hpp"
#include "simulate/batches/task.hpp"
#include "simulate/batches/together.hpp"
#include "simulate/shot_run.hpp"
#include "simulate/shots/threads.hpp"

namespace quest::circuit {

namespace {

/// A query that takes longer than this first checks all its numbers. A shorter one finds the bad ones as it goes.
constexpr double minSecondsForEarlyCheck = 0.5;

/// What the first set shows about all of them.
struct Outline {
    Plan plan{};  ///< With the time of one thread.
    RegisterSpec spec{};
    bool mayDraw = true;
};

/// Returns nothing if the first set has no plan. If that is a fault, running the set reports it.
std::optional<Outline> outlineOf(const Batch& query, SetBinder& binder, const std::optional<Trace>& trace,
                                 const RunOptions& options) try {
    const BoundProgram bound = binder.bind(0, options);
    const Task task = taskOf(query);
    Outline outline{.mayDraw = task == Task::count};
    const ThreadLimit limit(1);
    if (trace) {
        outline.plan = planFor(query, bound.program, trace->dryRun, options, trace->plan.isDensityMatrix);
    } else {
        const Recording recording = recordFor(query, bound, options, nullptr);
        const bool isRun = task == Task::count || (task == Task::observe && (recording.obstacle || isMixed(recording)));
        const DryRun dryRun = isRun || recording.obstacle ? makeDryRun(bound) : recording.dryRun;
        outline.plan =
            isRun ? planRun(query, bound.program, dryRun, options)
                  : planFor(query, bound.program, dryRun, options, task == Task::densityMatrix || isMixed(recording));
        outline.mayDraw = isRun || (recording.obstacle && task != Task::differentiate);
    }
    outline.spec = deploy(bound, outline.plan, options);
    return outline;
} catch (const InputError&) {
    return std::nullopt;
}

/// The threads that should each take sets of their own, or 1.
int chooseNumThreads(const Outline& outline, const RunOptions& options, Index numSets) {
    constexpr Index registersPerThread = 8;
    const RegisterSpec& spec = outline.spec;
    const int numOffered = numThreadsForShots();
    const auto numThreads = static_cast<int>(std::min<Index>(numOffered, numSets));
    if (numThreads == 1 || !suitsStateForEachThread(spec.numVectorQubits(), numThreads) ||
        options.device == Device::gpu)
        return 1;
    if (spec.device == Device::gpu &&
        std::min(outline.plan.gpuSeconds, outline.plan.waveSeconds) * numThreads < outline.plan.cpuSeconds)
        return 1;
    // A few sets leave threads idle, which could have shared one set's amplitudes or histories.
    const bool isOneThreadsWork = spec.numVectorQubits() < settings::get(Setting::minQubitsForThreads);
    if (2 * numThreads <= numOffered && (!isOneThreadsWork || outline.plan.numHistories > numOffered)) return 1;
    if (isOneThreadsWork) return numThreads;
    const auto bytes = static_cast<Index>(bytesPerAmplitude(spec.precision)) << spec.numVectorQubits();
    const bool fits = bytes * registersPerThread * numThreads <= static_cast<Index>(availableBytes(Device::cpu));
    return fits ? numThreads : 1;
}

/// They are drawn beforehand, so that they do not depend on which thread or rank takes a set.
std::vector<unsigned long long> drawSeeds(Index numSets, bool areShared) {
    std::vector<unsigned long long> seeds(numSets);
    {
        const ranks::Alone alone;
        std::ranges::generate(seeds, drawSeed);
    }
    if (areShared) ranks::broadcast(seeds.data(), seeds.size() * sizeof seeds[0]);
    return seeds;
}

std::optional<RunResult> runSets(const Batch& query, const RunOptions& options, SetRunner& runner, bool isReplicated,
                                 int numThreads) try {
    const auto run = [&](Index first, Index numSets, const ProgressHandler& onProgress) {
        return isReplicated ? runOnReplicas(query, runner, first, numSets, onProgress)
                            : runner.run(first, numSets, onProgress);
    };
    if (options.journal == nullptr) return run(0, query.numSets, options.onProgress);
    return runInRounds(query, options, {run, isReplicated ? ranks::count() : 1, numThreads});
} catch (const NeedsHost&) {
    return std::nullopt;
}

}  // namespace

bool hasCompany(const RunOptions& options) { return options.isCollective && ranks::count() > 1; }

std::optional<RunResult> runQuery(Batch query, const RunOptions& options) {
    if (query.numSets == 1 && options.journal != nullptr) return runInRounds(query, options);
    if (query.numSets == 1 && !query.isOnDevice) return OneByOne(query, options, 1).run(0, 1, options.onProgress);

    SetBinder binder(query);
    const std::optional<Trace> trace =
        mayRunTogether(query, options) ? traceForBatch(query, binder, options) : std::nullopt;
    const std::optional<Outline> outline = outlineOf(query, binder, trace, options);
    const bool isWhole = outline && outline->spec.numRankBits == 0;
    if (query.isOnDevice && !(isWhole && trace)) return std::nullopt;

    std::vector<unsigned long long> seeds;
    if (query.seeds == nullptr && !options.seed && isWhole && outline->mayDraw) {
        seeds = drawSeeds(query.numSets, hasCompany(options));
        query.seeds = seeds.data();
    }

    // A replica runs its sets as if it were the only rank.
    const bool isReplicated = isWhole && hasCompany(options) && suitsReplicas(query, options);
    const Index numOwnSets = query.numSets / (isReplicated ? ranks::count() : 1);
    const bool isAlone = isWhole && (isReplicated || !hasCompany(options));
    RunOptions own = options;
    own.journal = nullptr;
    if (isAlone) {
        own.isCollective = false;
        own.distribution = 0;
    }

    std::unique_ptr<Together> together = isAlone && trace ? Together::make(query, *trace, own, numOwnSets) : nullptr;
    if (query.isOnDevice && !together) return std::nullopt;
    const bool isShort = together && !isReplicated && together->estimateSeconds(numOwnSets) < minSecondsForEarlyCheck;
    if (!query.isOnDevice && !isShort) checkNumbers(query, 0, query.numSets);
    const int numThreads = isAlone && !together ? chooseNumThreads(*outline, own, numOwnSets) : 1;
    if (options.journal != nullptr && !together && !isReplicated && numThreads == 1) return runInRounds(query, options);
    std::unique_ptr<SetRunner> runner = std::move(together);
    if (!runner) runner = std::make_unique<OneByOne>(query, own, numThreads);
    return runSets(query, options, *runner, isReplicated, numThreads);
}

}  // namespace quest::circuit
