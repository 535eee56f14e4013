/** @file
 * Multiplies out each run of gates on two qubits, once for all the histories that would otherwise apply them in turn.
 */
#pragma once

#include "circuit/step_table.hpp"

namespace quest::circuit {

/// A run takes the position of its first gate on both qubits, so no qubit is in use for longer than before.
void fusePairs(FlatCircuit& circuit, StepTable& table);

}  // namespace quest::circuit
