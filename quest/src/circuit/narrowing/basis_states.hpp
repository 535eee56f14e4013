/** @file
 * Holds each qubit as a bit for as long as it is in a basis state. Global phase is not kept.
 *
 * Gates that permute basis states become logic, a control that is a bit becomes a condition, and noise on a bit becomes
 * chance. Gates on one qubit alone are multiplied together. When the qubit is entangled, a new *wire* takes its state:
 * a qubit that is used from then until it is measured.
 */
#pragma once

#include "circuit/step_table.hpp"

namespace quest::circuit {

/// The qubits of the result are wires. If `mayMeasure` is not empty it comes from keepLightCone(), and each wire is
/// measured as early as that allows.
FlatCircuit holdBasisStatesAsBits(const FlatCircuit& circuit, StepTable& table,
                                  const std::vector<bool>& mayMeasure = {});

}  // namespace quest::circuit
