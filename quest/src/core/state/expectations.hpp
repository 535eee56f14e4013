/** @file
 * <psi|O|psi> or Tr(O rho), for any operator O and any state.
 */
#pragma once

#include <span>

#include "core/backend/pending_sum.hpp"
#include "core/registers/register.hpp"
#include "core/state/operands.hpp"

namespace quest::state {

Complex expectationOfPauliSum(Register& source, std::span<const PauliTerm> terms);
std::unique_ptr<PendingSum> startExpectationOfPauliSum(Register& source, std::span<const PauliTerm> terms);

/// `diagonal` has 2^numQubits elements.
Complex expectationOfDiagonal(Register& source, Elements diagonal, Power power = {});

}  // namespace quest::state
