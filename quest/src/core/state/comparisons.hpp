/** @file
 * Compares two registers of equally many qubits, which may be the same one.
 *
 * Two of one kind are on one device, and InputError is thrown unless they share a precision. A state vector and a
 * density matrix may differ in both.
 */
#pragma once

#include "core/registers/register.hpp"

namespace quest::state {

/// <a|b> or Tr(a^dagger b); <psi|rho|psi> for (psi, rho), and its conjugate for (rho, psi).
Complex innerProduct(Register& a, Register& b);

/// sum |a_i - b_i|^2, for two of one kind.
Real squaredDistance(Register& a, Register& b);

}  // namespace quest::state
