/** @file
 * Exchanges any number of pairs of index bits in one memory pass, in place, on a GPU with or without clusters.
 *
 * The tile holds the low bits and their partners, so memory moves in whole lines. The other pairs match each tile with
 * one other, or with itself, and a block of threads loads both before it stores either.
 */
#pragma once

#include "core/base/bit_map.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

/// Both `numStoreBits` and `tileBitsLimit` must be at least numSlots.
TileLayout encodeBitSwaps(const BitMap& pairs, int numStoreBits, int tileBitsLimit, std::size_t bytesPerElement);

}  // namespace quest::gpu
