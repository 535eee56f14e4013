/** @file
 * Applies a gate event to a register. A native gate may be too wide to be one operation.
 */
#pragma once

#include "circuit/event.hpp"
#include "core/state/register.hpp"

namespace quest::circuit {

/// Whether `lower` can turn the gate into one operation. That holds for every gate that is not native.
bool isOneOperation(const Event& gate);

/// The qubits of the register that a gate acts on, and those of them in which it is not diagonal.
struct GateQubits {
    Mask all = 0;
    Mask nonDiagonal = 0;
};

/// These two are for a gate that is not one operation. Declared qubit q is the register's qubit places[q].
GateQubits qubitsOfWideGate(const Event& gate, std::span<const int> places);
void applyWideGate(Register& state, const Event& gate, std::span<const int> places);

/// Applies a gate of any width.
void applyGate(Register& state, const Event& gate, std::span<const int> places);

/// Multiplies by a row-major matrix of any width, which need not be unitary. The qubits are the vector's, as for
/// Register::applyToVector, and the first is the lowest bit. A narrow matrix is queued.
void applyMatrixToVector(Register& state, std::span<const int> qubits, std::span<const Complex> matrix);

}  // namespace quest::circuit
