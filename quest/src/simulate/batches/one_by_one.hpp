/** @file
 * Runs a query's sets one by one, on the calling thread or spread over a team.
 */
#pragma once

#include "simulate/batches/one_set.hpp"

namespace quest::circuit {

class OneByOne final : public SetRunner {
public:
    /// With several threads, each has registers of its own, on the CPU.
    OneByOne(const Batch& query, RunOptions options, int numThreads);

    RunResult run(Index first, Index numSets, const ProgressHandler& onProgress) override;

private:
    SetEvaluator& evaluatorOf(int thread);
    RunResult runOnTeam(Index first, Index numSets, const ProgressHandler& onProgress);

    const Batch& query_;
    RunOptions options_;
    std::vector<std::unique_ptr<SetEvaluator>> evaluators_;  ///< Each is made by the thread that uses it.
};

}  // namespace quest::circuit
