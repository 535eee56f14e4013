#include "gpu/program/bit_swaps.hpp"

#include "gpu/program/tile_route.hpp"

namespace quest::gpu {

TileLayout encodeBitSwaps(const BitMap& pairs, int numStoreBits, int tileBitsLimit, std::size_t bytesPerElement) {
    // Two tiles of this size take 32 KiB, which any GPU grants several blocks at once.
    constexpr int maxBits = 10;
    Mask tile = 0;
    for (int position = 0; position < numStoreBits; position++) {
        const Mask pair = bit(position) | bit(pairs[position]);
        if (countBits(tile | pair) <= std::min(tileBitsLimit, maxBits)) tile |= pair;
    }
    const TileGeometry geometry{numStoreBits, tile, countBits(tile), bytesPerElement};
    return routeTile(geometry, {}, {pairs, Frame<Mask>(numStoreBits)}, 0, 0).layout;
}

}  // namespace quest::gpu
