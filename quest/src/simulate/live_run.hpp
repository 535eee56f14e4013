/** @file
 * Runs a program on states of only its live qubits, one state after another.
 */
#pragma once

#include "simulate/live_plan.hpp"

namespace quest::circuit {

/// The result describes the widest state, and has the times of all. Its number of gates is left at 0.
RunResult runLiveQubits(const BoundProgram& bound, const LivePlan& plan, const RunOptions& options);

}  // namespace quest::circuit
