/** @file
 * Puts qubits of a register in a given state. Operand k of a preparation is the register's qubit qubits[k].
 */
#pragma once

#include "circuit/event.hpp"
#include "core/state/register.hpp"

namespace quest::circuit {

/// The qubits must be at |0>. The others keep their state, and the register keeps its global phase.
void prepareFromZero(Register& state, const Preparation& preparation, std::span<const int> qubits);

/// Overwrites the register, whose other qubits become |0>.
void setToPrepared(Register& state, const Preparation& preparation, std::span<const int> qubits);

/// The same for any number of preparation events on different qubits, with declared qubit q at places[q].
void setToPrepared(Register& state, std::span<const Event> preparations, std::span<const int> places);

}  // namespace quest::circuit
