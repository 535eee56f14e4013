/** @file
 * A change of basis for a tile, in which a two-qubit gate that conserves parity is non-diagonal on only one bit.
 *
 * Exchange, hopping and Givens gates conserve parity. In a chain of them, a qubit's coordinate is the parity of the
 * chain up to that qubit, so a stage's four slots hold the gates of five qubits. The change is a ladder of CX gates,
 * which tensor stages apply for nothing.
 */
#pragma once

#include <optional>

#include "core/backend/store.hpp"

namespace quest::gpu {

/// An equal pass that changes to that basis and back. There is none unless the pass has only diagonals on at most two
/// bits, and parity-conserving gates that form open chains.
std::optional<Pass> inParityBasis(const Pass& pass);

}  // namespace quest::gpu
