/** @file
 * Rewrites short runs of steps whose joint effect is simpler than each step shows. Global phase is not kept.
 */
#pragma once

#include "circuit/step_table.hpp"

namespace quest::circuit {

/// - A step that both sides of an `if` begin with loses its condition, and so need not wait for a measurement.
/// - A run of gates on one qubit becomes one gate, or none.
/// - Diagonal gates between two equal CNOTs become diagonal on both qubits, and the CNOTs go.
void simplifyRuns(FlatCircuit& circuit, StepTable& table);

}  // namespace quest::circuit
