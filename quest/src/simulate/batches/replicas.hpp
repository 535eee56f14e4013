/** @file
 * Divides a query's sets among ranks that each hold whole states, and gives every rank all the results.
 */
#pragma once

#include "simulate/batches/task.hpp"

namespace quest::circuit {

/// If not, the ranks take each set together, and may divide its shots.
bool suitsReplicas(const Batch& query, const RunOptions& options);

/// Collective. As SetRunner::run, for at least one set on each rank. The runner must need no other rank.
RunResult runOnReplicas(const Batch& whole, SetRunner& runner, Index firstSet, Index numSets,
                        const ProgressHandler& handler);

}  // namespace quest::circuit
