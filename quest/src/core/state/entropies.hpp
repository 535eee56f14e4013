/** @file
 * The entropies of some of a register's qubits.
 */
#pragma once

#include "core/state/register.hpp"

namespace quest::state {

/// Renyi's entropy in bits, for an order from 0 to infinity. Order 1 gives von Neumann's. The state is taken to be
/// normalised, and InputError is thrown if it cannot be, or if a density matrix is not a physical one.
Real entropyOf(Register& source, Mask qubits, Real order);

}  // namespace quest::state
