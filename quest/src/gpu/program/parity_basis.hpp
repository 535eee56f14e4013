/** @file
 * Other coordinates for a tile, in which a gate that conserves the parity of two neighbours moves one bit and not two.
 *
 * Exchange, hopping and Givens gates do so. Along each chain of them, a qubit's coordinate is the parity of the chain
 * up to that qubit, so a stage's four slots hold the gates of five qubits. Shared memory is addressed by XOR, which
 * makes the change free.
 */
#pragma once

#include <optional>

#include "core/backend/store.hpp"

namespace quest::gpu {

/// With no links, coordinates are index bits.
struct ParityBasis {
    std::array<Mask, maxIndexBits> next{}, previous{};  ///< Each bit's neighbours in its chain, if any.

    [[nodiscard]] Mask indexOf(Mask coordinates) const;

    /// The coordinates that determine these index bits.
    [[nodiscard]] Mask coordinatesOf(Mask positions) const;
};

struct ParityPass {
    ParityBasis basis;
    Pass pass;  ///< Its operations name coordinates.
};

/// Nothing unless the pass is made of diagonals on at most two bits and of such gates, which form open chains.
std::optional<ParityPass> inParityBasis(const Pass& pass);

}  // namespace quest::gpu
