/** @file
 * Turns a pass into a program: cuts it into stages, and keeps the bits that each moves out of the lanes.
 */
#pragma once

#include "core/backend/store.hpp"
#include "cpu/tile/program.hpp"

namespace quest::cpu {

/// Whether a tile can be laid out in vectors of 2^numLaneBits lanes. With one lane, any can.
inline bool fitsLanes(Mask tile, int numLaneBits) {
    return numLaneBits == 0 ||
           (isSubset(lowBits(numLaneBits), tile) && countBits(tile) >= numLaneBits + maxOperationTargets);
}

Program compile(const Pass& pass, const TileGeometry& geometry);

}  // namespace quest::cpu
