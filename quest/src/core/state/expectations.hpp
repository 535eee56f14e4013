/** @file
 * Expectations <psi|O|psi> or Tr(O rho) of any operator O, and comparisons between two registers.
 */
#pragma once

#include <span>
#include <vector>

#include "core/backend/state_kernels.hpp"
#include "core/state/register.hpp"

namespace quest {
struct PairStep;
}

namespace quest::state {

Complex expectationOfPauliSum(Register& source, std::span<const PauliTerm> terms);
std::unique_ptr<PendingSum> startExpectationOfPauliSum(Register& source, std::span<const PauliTerm> terms);

/// `diagonal` has 2^numQubits elements.
Complex expectationOfDiagonal(Register& source, Elements diagonal, Power power = {});

// The functions below compare two registers of equally many qubits, which may be the same register.
//
// Two registers of one kind must be on one device, and InputError is thrown unless they share a precision. A state
// vector and a density matrix may differ in both.

/// <a|b> or Tr(a^dagger b); <psi|rho|psi> for (psi, rho), and its conjugate for (rho, psi).
Complex innerProduct(Register& a, Register& b);

/// sum |a_i - b_i|^2, for two of one kind.
Real squaredDistance(Register& a, Register& b);

/// Im <bra|term|ket> for each term, whose weight is real, as the adjoint method needs. The two state vectors have one
/// precision, device and distribution. Call this while they fuse: they are not reordered if they have taken operations
/// of the same shapes since they were last in order.
std::vector<Real> overlapsOf(Register& bra, const std::vector<PauliTerm>& terms, Register& ket);

/// Takes two such vectors, whose stores suit butterfly pairs, through the steps. Returns the overlaps among them.
std::vector<Real> applyToPair(Register& bra, std::vector<PairStep> steps, Register& ket);

}  // namespace quest::state
