/** @file
 * A change of basis for a tile, in which a two-qubit gate that conserves parity is non-diagonal on only one bit.
 *
 * Exchange, hopping and Givens gates conserve parity. In a chain of them, a qubit's coordinate is the parity of the
 * chain up to that qubit, so a stage's four slots hold the gates of five qubits. Shared memory is addressed by XOR,
 * which makes the change free.
 */
#pragma once

#include <optional>

#include "core/backend/store.hpp"

namespace quest::gpu {

/// By default there are no chains, and the coordinates are the index bits.
struct ParityBasis {
    std::array<Mask, maxIndexBits> next{}, previous{};  ///< Each bit's neighbours in its chain, if any.

    [[nodiscard]] Mask indexOf(Mask coordinates) const;

    /// The coordinates that determine these index bits.
    [[nodiscard]] Mask coordinatesOf(Mask positions) const;
};

struct ParityPass {
    ParityBasis basis;
    Pass pass;  ///< Its operations act on coordinates, and not on index bits.
};

/// Empty unless the pass has only diagonals on at most two bits, and parity-conserving gates that form open chains.
std::optional<ParityPass> inParityBasis(const Pass& pass);

}  // namespace quest::gpu
