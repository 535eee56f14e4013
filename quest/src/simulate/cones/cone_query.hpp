/** @file
 * Finds expectations and gradients on the light cones of their terms, where the whole circuit is much dearer or does
 * not fit.
 */
#pragma once

#include "simulate/batches/batch.hpp"

namespace quest::circuit {

/// As runQuery, which it calls for the whole circuit or for each cone.
std::optional<RunResult> runQueryOnCones(const Batch& query, const RunOptions& options);

}  // namespace quest::circuit
