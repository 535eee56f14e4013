/** @file
 * A stage for the tensor cores: one dense 16x16 matrix on four tile bits.
 *
 * Bits that the stage only reads select one of several matrices. A warp multiplies a chunk at a time: 16 rows by 8
 * columns of amplitudes, where the columns are three more tile bits.
 */
#pragma once

#include "core/base/amplitude.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

inline constexpr int numColumnBits = 3;
inline constexpr int numChunkBits = numSlots + numColumnBits;

/// Which elements of its operands each lane holds in PTX's mma.m16n8k16.f64, and so in tensorMultiplyAdd.
namespace fragment {

inline constexpr int numLanes = 32;
inline constexpr int matrixLength = 8;
inline constexpr int chunkLength = 4;

struct Cell {
    unsigned row, column;
};

QUEST_HOST_DEVICE Cell ofMatrix(unsigned lane, unsigned k) { return {lane / 4 + 8 * (k % 2), lane % 4 + 4 * (k / 2)}; }
QUEST_HOST_DEVICE Cell ofInput(unsigned lane, unsigned k) { return {lane % 4 + 4 * k, lane / 4}; }
QUEST_HOST_DEVICE Cell ofOutput(unsigned lane, unsigned k) { return {lane / 4 + 8 * (k / 2), 2 * (lane % 4) + k % 2}; }

}  // namespace fragment

/// A matrix in the order that a warp loads it.
struct TensorMatrix {
    Amplitude<double> elements[fragment::matrixLength][fragment::numLanes];
};

/// A chunk's offset in the low half, and in the high half what its tile bits add to the matrix's number.
struct ChunkWord {
    static constexpr int halfBits = 16;

    unsigned word;

    [[nodiscard]] QUEST_HOST_DEVICE unsigned offset() const { return word & ((1U << halfBits) - 1); }
    [[nodiscard]] QUEST_HOST_DEVICE unsigned matrix() const { return word >> halfBits; }
};

struct TensorStage {
    std::uint16_t rowOffsets[numSlots] = {};
    std::uint16_t columnOffsets[numColumnBits] = {};

    /// The selecting bits come last, so that a warp, which takes consecutive chunks, rarely changes matrix.
    unsigned chunkWords[maxTileBits - numChunkBits] = {};

    unsigned firstMatrix = 0;
    Selector outsideTile;

    [[nodiscard]] QUEST_HOST_DEVICE ChunkWord chunk(unsigned number) const { return {combine(chunkWords, number)}; }

    [[nodiscard]] QUEST_HOST_DEVICE unsigned offsetOf(fragment::Cell cell) const {
        return combine(rowOffsets, cell.row) ^ combine(columnOffsets, cell.column);
    }

    /// Add a chunk's matrix() to this.
    [[nodiscard]] QUEST_HOST_DEVICE unsigned matrixForTile(Mask firstIndex) const {
        return firstMatrix + outsideTile(firstIndex);
    }
};

}  // namespace quest::gpu
