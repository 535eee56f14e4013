/** @file
 * Writes gates whose angles vary as products of controlled Pauli rotations and fixed operations.
 */
#pragma once

#include "circuit/event.hpp"
#include "simulate/batches/formula_tape.hpp"

namespace quest::circuit {

/// Appends the gate, with declared qubit q at places[q]. The product is exact, except for a global phase unless
/// `keepsPhase`. Throws NotBatchable if it knows no such product.
void appendBatchGates(const Event& gate, std::span<const int> places, const FormulaTape& tape, bool keepsPhase,
                      std::vector<BatchGate>& gates);

}  // namespace quest::circuit
