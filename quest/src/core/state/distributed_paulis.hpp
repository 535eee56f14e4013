/** @file
 * Pauli sums on a distributed register, whose strings may flip rank bits.
 */
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/backend/state_kernels.hpp"
#include "core/state/register.hpp"

namespace quest::state {

/// The term as this rank's kernels take it, if the flushed register holds its qubits off the rank bits. If not, those
/// join `wanted`, provided that all would fit.
std::optional<PauliTerm> placedOrWanted(const PauliTerm& term, const Register& pure, Mask& wanted);

/// <psi|sum|psi>. Each exchange brings the qubits of as many terms as will fit, and no second state is needed.
Complex expectationOverRanks(Register& pure, std::span<const PauliTerm> terms);

/// `target` becomes the sum, on vector qubits, times `workspace`, whose shares are left on other ranks.
/// Returns the rank bits whose flip would bring them back.
Mask multiplyOverRanks(Register& target, const std::vector<PauliTerm>& terms, Register& workspace);

}  // namespace quest::state
