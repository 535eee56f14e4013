/** @file
 * Checks lists of qubits against a register, and turns them into masks. A count is checked before its list is read.
 */
#pragma once

#include <span>

#include "core/registers/register.hpp"

namespace quest::api {

/// Controls as the user gave them. Null `states` means that all are 1.
struct ControlList {
    const int* qubits = nullptr;
    const int* states = nullptr;
    int count = 0;
};

Mask checkTargets(const Register& target, const int* qubits, int count);

Controls checkControls(const Register& target, ControlList controls, Mask targets);

Controls checkOutcomes(const Register& target, const int* qubits, const int* outcomes, int count);

/// The qubits that a Pauli string acts on.
Mask checkSupport(int numQubits, PauliMasks string);

}  // namespace quest::api
