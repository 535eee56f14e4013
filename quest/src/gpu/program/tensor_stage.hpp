/** @file
 * A stage for the tensor cores: one dense 16x16 matrix on four tile bits.
 *
 * The stage's other qubits, which are all diagonal, select one of several matrices. A warp multiplies a chunk at a
 * time: 16 rows by 8 columns of amplitudes, where the columns are three more tile bits. A stage may first multiply by
 * phases between its rows and any number of other bits, as a Fourier transform needs.
 *
 * For example, take H(0), CNOT(0, 1), H(2), CNOT(9, 3) in a tile of bits 0 to 9. The targets 0 to 3 are the slots, and
 * number the rows. Bit 9 is only a control, so it selects between two matrices: the product of the four gates where it
 * is 1, and of the first three where it is 0. Three of the other bits, say 4 to 6, number the columns, and bits 7 to 9
 * number the tile's eight chunks. With four warps, two multiply chunks 0 to 3 by one matrix, and two multiply chunks 4
 * to 7 by the other.
 */
#pragma once

#include "core/base/amplitude.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

inline constexpr int numColumnBits = 3;
inline constexpr int numChunkBits = numSlots + numColumnBits;

QUEST_HOST_DEVICE unsigned numChunksIn(const TileLayout& layout) { return 1U << (layout.numBits - numChunkBits); }

/// Which elements of its operands each lane holds in tensorMultiplyAdd: PTX's mma.m16n8k16.f64.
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

/// A factor for each row of a chunk.
struct PhaseRow {
    Amplitude<double> factors[blockLength];
};

/// A stage's leading phases are a product of rows from several tables, which lie one after another: by column, by
/// chunk, and by each digit of the tile's number that matters.
struct PhaseTables {
    static constexpr int digitBits = 4;
    static constexpr unsigned none = ~0U;

    unsigned firstRow = none;
    unsigned digits = 0;

    [[nodiscard]] QUEST_HOST_DEVICE unsigned rowOfColumn(unsigned column) const { return firstRow + column; }
    [[nodiscard]] QUEST_HOST_DEVICE unsigned rowOfChunk(unsigned number) const {
        return rowOfColumn(1U << numColumnBits) + number;
    }

    template <typename Visit>
    QUEST_HOST_DEVICE void forEachRowOfTile(Index tileNumber, unsigned numChunks, const Visit& visit) const {
        unsigned table = rowOfChunk(numChunks);
        QUEST_KEEP_LOOP
        for (unsigned rest = digits; rest != 0; rest &= rest - 1, table += 1U << digitBits)
            visit(table + static_cast<unsigned>((tileNumber >> (digitBits * lowestBit(rest))) & lowBits(digitBits)));
    }
};

/// Packs a chunk's offset in bytes with, in the high bits, its part of the number of its matrix.
struct ChunkWord {
    static constexpr int offsetBits = 24;

    unsigned word;

    [[nodiscard]] QUEST_HOST_DEVICE unsigned offset() const { return word & ((1U << offsetBits) - 1); }
    [[nodiscard]] QUEST_HOST_DEVICE unsigned matrix() const { return word >> offsetBits; }
};

/// The offsets in bytes, within a chunk, of the amplitudes that a lane loads and stores.
struct LaneOffsets {
    unsigned input[fragment::chunkLength];
    unsigned output[fragment::chunkLength];
};

/// Addresses are precomputed here, since working them out would take a warp nearly as many instructions as the product.
struct TensorStage {
    static constexpr int numLaneBits = 5;
    static constexpr int maxChunkNumberBits = maxTileBits - numChunkBits;

    /// The images of the bits of a lane, and of the number of an element of its fragment. Each word holds an offset in
    /// amplitudes for the input, and in its high half one for the output.
    unsigned ofLaneBit[numLaneBits] = {};
    unsigned ofElementBit[2] = {};

    /// carries[k] is the XOR of the words of chunks n - 1 and n, where n ends in k zero bits. The selecting bits are
    /// the highest of n, so a warp, which takes consecutive chunks, rarely changes matrix.
    unsigned carries[maxChunkNumberBits] = {};

    unsigned firstMatrix = 0;
    unsigned chunksPerMatrix = 0;
    Selector outsideTile;
    PhaseTables phases;

    [[nodiscard]] QUEST_HOST_DEVICE ChunkWord chunk(unsigned number) const {
        return {combine(carries, number ^ (number >> 1))};
    }

    /// The same as chunk(number), but quicker.
    [[nodiscard]] QUEST_HOST_DEVICE ChunkWord chunkAfter(ChunkWord previous, unsigned number) const {
        return {previous.word ^ carries[lowestBit(number)]};
    }

    template <typename T>
    [[nodiscard]] QUEST_HOST_DEVICE LaneOffsets offsetsOf(unsigned lane) const {
        const unsigned first = combine(ofLaneBit, lane);
        LaneOffsets offsets{};
        QUEST_UNROLL
        for (int k = 0; k < fragment::chunkLength; k++) {
            const unsigned both = first ^ combine(ofElementBit, k);
            offsets.input[k] = (both & 0xFFFF) * sizeof(Amplitude<T>);
            offsets.output[k] = (both >> 16) * sizeof(Amplitude<T>);
        }
        return offsets;
    }

    /// The number of a chunk's matrix is this plus the chunk's matrix().
    [[nodiscard]] QUEST_HOST_DEVICE unsigned matrixForTile(Mask firstIndex) const {
        return firstMatrix + outsideTile(firstIndex);
    }
};

}  // namespace quest::gpu
