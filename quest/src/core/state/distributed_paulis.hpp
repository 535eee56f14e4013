/** @file
 * Pauli sums on a distributed register, whose strings may flip rank bits.
 */
#pragma once

#include <span>
#include <vector>

#include "core/registers/register.hpp"
#include "core/state/operands.hpp"

namespace quest::state {

/// <psi|sum|psi>. Each exchange brings the qubits of as many terms as will fit, and no second state is needed.
Complex expectationOverRanks(Register& pure, std::span<const PauliTerm> terms);

/// `target` becomes the sum, on vector qubits, times `workspace`, whose shares are left on other ranks.
void multiplyOverRanks(Register& target, const std::vector<PauliTerm>& terms, Register& workspace);

}  // namespace quest::state
