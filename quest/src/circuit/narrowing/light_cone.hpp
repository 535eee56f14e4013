/** @file
 * Finds, from the end backwards, the steps that can affect a flat circuit's outputs.
 */
#pragma once

#include "circuit/step_table.hpp"

namespace quest::circuit {

/// Drops the other steps. The result has a flag for each operand of each step that is left, in order. It says whether
/// measuring that qubit just after the step would leave the outputs' distribution as it is.
std::vector<bool> keepLightCone(FlatCircuit& circuit, StepTable& table);

}  // namespace quest::circuit
