/** @file
 * <psi|O|psi> or Tr(O rho), for any operator O and any state.
 */
#pragma once

#include <span>

#include "core/registers/register.hpp"
#include "core/state/operands.hpp"

namespace quest::state {

Complex expectationOfPauliSum(Register& source, std::span<const PauliTerm> terms);

/// `diagonal` has 2^numQubits elements.
Complex expectationOfDiagonal(Register& source, Elements diagonal, Power power = {});

}  // namespace quest::state
