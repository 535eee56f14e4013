#include "cpu/tile/layout.hpp"

#include <algorithm>

namespace quest::cpu {

namespace {

/// Addresses this far apart compete for the same set of an L1 cache.
constexpr Mask bytesPerCacheWay = 4096;

/// Which set each larger stride also moves to. All have odd weight, so no three strides cancel.
constexpr std::array<Mask, 8> setToggles{0b000111, 0b011001, 0b101010, 0b110100,
                                         0b011111, 0b101100, 0b110001, 0b001110};

}  // namespace

Layout::Layout(Mask tile, const TileGeometry& geometry) : tile_(tile), numLaneBits_(geometry.numLaneBits) {
    for (int laneBit = 0; laneBit < numLaneBits_; laneBit++) bitOfLane_.at(laneBit) = storedBitOfLane(laneBit);

    Mask stride = 2 * geometry.numLanes() * geometry.bytesPerReal;
    const Mask grain = std::max<Mask>(stride, cacheLineBytes);
    std::size_t numSkewed = 0;
    for (const int position : BitsOf(cellBits())) {
        const Mask skew = stride < bytesPerCacheWay ? 0 : setToggles[numSkewed++ % setToggles.size()] * grain;
        toggles_[position] = (stride + skew % bytesPerCacheWay) / geometry.bytesPerReal;
        stride *= 2;
    }
}

Mask Layout::indexOfLane(Mask lane) const {
    Mask index = 0;
    for (const int laneBit : BitsOf(lane)) index |= bit(bitOfLane_[laneBit]);
    return index;
}

Mask Layout::toggleOf(Mask cellBits) const {
    Mask toggle = 0;
    for (const int position : BitsOf(cellBits)) toggle ^= toggles_[position];
    return toggle;
}

void Layout::flip(int target, Controls control) {
    if (control.values == 0) origin_ ^= toggles_[target];
    if (control.mask != 0) toggles_[lowestBit(control.mask)] ^= toggles_[target];
}

void Layout::exchange(int laneBit, int cellBit) {
    toggles_[bitOfLane_[laneBit]] = toggles_[cellBit];
    bitOfLane_[laneBit] = cellBit;
}

}  // namespace quest::cpu
