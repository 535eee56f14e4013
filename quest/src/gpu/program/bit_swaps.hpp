/** @file
 * Exchanges any number of pairs of index bits in one memory pass, in place.
 *
 * The tile holds the low bits and their partners, so memory moves in whole lines. The other pairs match each tile with
 * one other, or with itself, and a block of threads loads both before it stores either.
 */
#pragma once

#include "core/base/bit_map.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

struct BitSwapProgram {
    TileLayout layout;
    int numPairs = 0;
    Mask pairsOutsideTile[maxIndexBits / 2] = {};

    /// The first index of the tile that this one is exchanged with.
    [[nodiscard]] QUEST_HOST_DEVICE Mask partnerOf(Mask firstIndex) const {
        for (int k = 0; k < numPairs; k++)
            if (hasOddParity(firstIndex & pairsOutsideTile[k])) firstIndex ^= pairsOutsideTile[k];
        return firstIndex;
    }
};

/// Both `numStoreBits` and `tileBitsLimit` must be at least numSlots.
BitSwapProgram encodeBitSwaps(const BitMap& pairs, int numStoreBits, int tileBitsLimit, std::size_t bytesPerElement);

}  // namespace quest::gpu
