/** @file
 * Where each amplitude of a tile is in the buffer, as a pass goes on.
 *
 * A cell's address is the XOR of an origin and a toggle for each of its index bits. So NOT and CNOT only edit this map,
 * and toggles can be chosen to spread any block over all the sets of the cache.
 */
#pragma once

#include "cpu/tile/program.hpp"

namespace quest::cpu {

class Layout {
public:
    /// As a gather leaves it. The tile includes the store's lowest numLaneBits bits.
    Layout(Mask tile, const TileGeometry& geometry);

    /// The index bit that a bit of the lane's number stands for, when a cell is read from or written to the store.
    [[nodiscard]] int storedBitOfLane(int laneBit) const { return (laneBit + numLaneBits_ - 1) % numLaneBits_; }

    [[nodiscard]] int bitOfLane(int laneBit) const { return bitOfLane_[laneBit]; }
    [[nodiscard]] Mask laneBits() const { return indexOfLane(lowBits(numLaneBits_)); }
    [[nodiscard]] Mask cellBits() const { return tile_ & ~laneBits(); }

    [[nodiscard]] Mask indexOfLane(Mask lane) const;
    [[nodiscard]] Mask toggleOf(Mask cellBits) const;
    [[nodiscard]] Mask addressOf(Mask cellBits) const { return origin_ ^ toggleOf(cellBits); }

    /// Applies NOT to a cell bit, under at most one control, which is also a cell bit.
    void flip(int target, Controls control);

    /// Records that a lane bit and a cell bit have changed places.
    void exchange(int laneBit, int cellBit);

private:
    static constexpr int maxLaneBits = 4;

    Mask tile_;
    int numLaneBits_;
    Mask origin_ = 0;
    std::array<int, maxLaneBits> bitOfLane_{};
    std::array<Mask, maxIndexBits> toggles_{};
};

}  // namespace quest::cpu
