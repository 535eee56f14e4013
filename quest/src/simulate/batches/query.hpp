/** @file
 * Chooses how one query of a batch runs: on a device's runner, on a team of threads or in turn, and on which ranks.
 */
#pragma once

#include "simulate/batches/batch.hpp"

namespace quest::circuit {

/// Whether other ranks make the same call, even if no state is distributed.
bool hasCompany(const RunOptions& options);

/// Throws Cancelled. It returns nothing if the arrays are on the GPU, and the query needs them on the host.
std::optional<RunResult> runQuery(Batch query, const RunOptions& options);

}  // namespace quest::circuit
