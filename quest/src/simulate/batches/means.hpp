/** @file
 * Several expectations and probabilities from one run of a circuit whose shots may differ.
 */
#pragma once

#include "simulate/batches/batch.hpp"

namespace quest::circuit {

/// Writes the energies, errors and probabilities of a query that has one set. Throws Cancelled.
RunResult findMeans(const Batch& query, const BoundProgram& bound, const RunOptions& options);

}  // namespace quest::circuit
