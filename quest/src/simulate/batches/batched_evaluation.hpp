/** @file
 * Evaluates a small circuit at many sets of values together, on one device's BatchRunner.
 */
#pragma once

#include "simulate/gradients/evaluation.hpp"

namespace quest::circuit {

/// Values must be smaller than this in magnitude, so that no angle overflows unless a formula does.
inline constexpr double maxBatchedValue = 1e100;

/// Writes the results, unless it throws or is cancelled. `energies` may be null. It writes and returns nothing if the
/// sets must run one by one, and ranks that share the run all decide that alike.
std::optional<RunResult> evaluateTogether(const Batch& batch, const RunOptions& options, double* energies,
                                          double* gradients);

}  // namespace quest::circuit
