#include "simulate/batches/one_by_one.hpp"

#include "simulate/batches/team.hpp"
#include "simulate/shots/replicas.hpp"

namespace quest::circuit {

OneByOne::OneByOne(const Batch& query, RunOptions options, int numThreads)
    : query_(query), options_(std::move(options)), evaluators_(numThreads) {
    if (numThreads > 1) options_.device = Device::cpu;
}

SetEvaluator& OneByOne::evaluatorOf(int thread) {
    if (!evaluators_[thread]) evaluators_[thread] = std::make_unique<SetEvaluator>(query_, options_);
    return *evaluators_[thread];
}

RunResult OneByOne::run(Index first, Index numSets, const ProgressHandler& onProgress) {
    if (evaluators_.size() > 1) return runOnTeam(first, numSets, onProgress);
    RunResult last;
    for (Index k = 0; k < numSets; k++) {
        const ProgressHandler inSet = [&](RunPhase phase, double fraction) {
            return onProgress(phase, (static_cast<double>(k) + fraction) / static_cast<double>(numSets));
        };
        last = evaluatorOf(0).evaluate(first + k, onProgress ? inSet : nullptr);
    }
    return last;
}

RunResult OneByOne::runOnTeam(Index first, Index numSets, const ProgressHandler& onProgress) {
    Team team(static_cast<int>(evaluators_.size()));
    std::vector<std::atomic<double>> setsDone(evaluators_.size());  // By each thread, with a part of its present set.
    const auto isWanted = [&] {
        if (!onProgress) return true;
        double total = 0;
        for (const std::atomic<double>& done : setsDone) total += done;
        return onProgress(RunPhase::simulating, total / static_cast<double>(numSets));
    };
    const auto poll = [&] {
        if (!isWanted()) throw Cancelled();
        throwIfInterrupted();
    };

    // One set may take long, so the other threads must learn within it that the call has been stopped.
    const bool mayStop = onProgress || interruptHandler.load() != nullptr;
    RunResult last;
    const auto runSet = [&](Index k, int thread) {
        const double before = setsDone[thread];
        const ProgressHandler inSet = [&](RunPhase /*phase*/, double fraction) {
            setsDone[thread] = before + fraction;
            return thread == 0 ? isWanted() : !team.isAbandoned();
        };
        RunResult result = evaluatorOf(thread).evaluate(first + k, mayStop ? inSet : nullptr);
        if (k + 1 == numSets) last = std::move(result);
        setsDone[thread] = before + 1;
    };
    team.forEach(numSets, runSet, poll);
    poll();
    last.spec.isMultithreaded = true;
    return last;
}

}  // namespace quest::circuit
