#include "gpu/program/bit_swaps.hpp"

#include "gpu/program/swizzle.hpp"

namespace quest::gpu {

BitSwapProgram encodeBitSwaps(const BitMap& pairs, int numStoreBits, int tileBitsLimit, std::size_t bytesPerElement) {
    // Two tiles of this size take 32 KiB, which any GPU grants several blocks at once.
    constexpr int maxBits = 10;
    Mask tile = 0;
    BitMap withinTile;
    BitSwapProgram program;
    for (int position = 0; position < numStoreBits; position++) {
        if (pairs[position] < position) continue;
        const Mask pair = bit(position) | bit(pairs[position]);
        if (countBits(tile | pair) <= std::min(tileBitsLimit, maxBits)) {
            tile |= pair;
            withinTile.swapImages(position, pairs[position]);
        } else if (pairs[position] != position) {
            program.pairsOutsideTile[program.numPairs++] = pair;
        }
    }
    program.layout = Swizzle(numStoreBits, tile, withinTile, bytesPerElement).layout();
    return program;
}

}  // namespace quest::gpu
