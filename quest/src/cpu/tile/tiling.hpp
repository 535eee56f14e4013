/** @file
 * Sizes tiles and blocks for this machine's caches.
 */
#pragma once

#include "core/backend/store.hpp"
#include "cpu/tile/program.hpp"

namespace quest::cpu {

TileShape chooseTileShape(const StoreSpec& spec, int numThreads);

TileGeometry chooseGeometry(const StoreSpec& spec, int numLaneBits);

/// A tile that `pairs` sends to itself, with the low bits in it if the shape has room for them and their partners.
Mask chooseTileForSwaps(const BitMap& pairs, const StoreSpec& spec, TileShape shape);

}  // namespace quest::cpu
