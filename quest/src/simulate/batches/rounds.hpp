/** @file
 * Runs a query that has a checkpoint, in rounds of consecutive sets. After a round, every rank has all its results.
 *
 * Sets that run one at a time can also be saved part way. Those that run side by side cannot, so a job that must stop
 * gives up a long round. If it had finished none, the next job runs one set by itself, and so always makes progress.
 */
#pragma once

#include "simulate/batches/batch.hpp"

namespace quest::circuit {

/// How a query's sets run side by side, on threads, ranks or a device.
struct ParallelSets {
    std::function<RunResult(Index first, Index numSets, const ProgressHandler& onProgress)> run{};
    Index numRanks = 1;    ///< A round has at least this many sets.
    Index numThreads = 1;  ///< Of each rank.
};

/// Collective. The options must have a journal. Without `parallel.run`, the sets run one at a time.
RunResult runInRounds(const Batch& query, const RunOptions& options, const ParallelSets& parallel = {});

/// As runBatch, for options that have a checkpoint.
RunResult runBatchResumably(Batch batch, RunOptions options, QueryRunner runner);

}  // namespace quest::circuit
