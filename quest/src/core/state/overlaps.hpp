/** @file
 * What the adjoint method needs of state vectors that have one precision, device and distribution.
 */
#pragma once

#include <vector>

#include "core/backend/state_kernels.hpp"
#include "core/state/register.hpp"

namespace quest::state {

/// `target` becomes the sum times `source`, which keeps its state. Both are left in order.
void setToProduct(Register& target, const std::vector<PauliTerm>& terms, Register& source);

/// `target`, which has only the `kept` qubits, takes the amplitudes in which the others are 0. Neither is distributed.
void setToSlice(Register& target, Register& source, Mask kept);

/// Im <bra|term|ket> for each term, whose weight is real. Registers that have taken operations of the same shapes since
/// they were in order need not be put back in order for this. Call it while they fuse.
std::vector<Real> overlapsOf(Register& bra, const std::vector<PauliTerm>& terms, Register& ket);

}  // namespace quest::state
