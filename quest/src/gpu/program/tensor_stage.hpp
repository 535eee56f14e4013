/** @file
 * A stage for the tensor cores: one dense matrix on four tile bits, or on three if the stage is narrow.
 *
 * The stage's other qubits, which are all diagonal, select one of several matrices. A warp multiplies a chunk at a
 * time: 16 rows by 8 columns of amplitudes, or 8 by 16 if narrow, where the columns are more bits of the tile. A stage
 * may first multiply by phases between its rows and any number of other bits, as a Fourier transform needs.
 *
 * For example, take H(0), CNOT(0, 1), H(2), CZ(9, 3), H(3) in a tile of bits 0 to 9. The targets 0 to 3 are the slots,
 * and number the rows. Bit 9 is diagonal, so it selects between two matrices: the product of all five gates where it is
 * 1, and of the other four where it is 0. Three of the other bits, say 4 to 6, number the columns, and bits 7 to 9
 * number the tile's eight chunks. With four warps, two multiply chunks 0 to 3 by one matrix, and two multiply chunks 4
 * to 7 by the other.
 */
#pragma once

#include "core/base/amplitude.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

inline constexpr int numChunkBits = 7;

/// A warp takes chunks in pairs that have one matrix, and works on one while it waits for the other.
inline constexpr int minTensorShareBits = numChunkBits + 1;

QUEST_HOST_DEVICE unsigned numChunksIn(const TileLayout& layout) { return 1U << (layout.numBits - numChunkBits); }

/// Which elements of its operands each lane holds in tensorMultiplyAdd.
namespace fragment {

inline constexpr int numLanes = 32;
inline constexpr int chunkLength = 4;

struct Cell {
    unsigned row, column;
};

/// The GPU draws its full power on these products, so each one that is saved saves time.
struct Shape {
    bool isNarrow = false;  ///< PTX's mma.m16n8k8 on the chunk's transpose, and not its mma.m16n8k16 on the chunk.
    bool isReal = false;    ///< A complex matrix takes three real products, and a real one two.

    [[nodiscard]] QUEST_HOST_DEVICE constexpr int numRowBits() const { return isNarrow ? numSlots - 1 : numSlots; }
    [[nodiscard]] QUEST_HOST_DEVICE constexpr int numColumnBits() const { return numChunkBits - numRowBits(); }
    [[nodiscard]] QUEST_HOST_DEVICE constexpr int multipliesPerAmplitude() const {
        return (isReal ? 2 : 3) << numRowBits();
    }

    /// The elements of a matrix that a lane holds, and the pairs of doubles that those take.
    [[nodiscard]] QUEST_HOST_DEVICE constexpr int matrixLength() const { return isNarrow ? 2 : 8; }
    [[nodiscard]] QUEST_HOST_DEVICE constexpr int numStrips() const { return matrixLength() / (isReal ? 2 : 1); }

    [[nodiscard]] QUEST_HOST_DEVICE constexpr Cell ofMatrix(unsigned lane, unsigned k) const {
        return isNarrow ? Cell{lane / 8 + 4 * (lane / 4 % 2), lane % 4 + 4 * k}
                        : Cell{lane / 4 + 8 * (k % 2), lane % 4 + 4 * (k / 2)};
    }
    [[nodiscard]] QUEST_HOST_DEVICE constexpr Cell ofInput(unsigned lane, unsigned k) const {
        return isNarrow ? Cell{lane % 4 + 4 * (k / 2), lane / 4 + 8 * (k % 2)} : Cell{lane % 4 + 4 * k, lane / 4};
    }
    [[nodiscard]] QUEST_HOST_DEVICE constexpr Cell ofOutput(unsigned lane, unsigned k) const {
        return isNarrow ? Cell{lane % 4 + 4 * (k % 2), lane / 4 + 8 * (k / 2)}
                        : Cell{lane / 4 + 8 * (k / 2), 2 * (lane % 4) + k % 2};
    }
};

}  // namespace fragment

/// What a warp loads of a matrix at once: for each lane, a complex element or two real ones.
struct MatrixStrip {
    Amplitude<double> ofLane[fragment::numLanes];
};

/// A factor for each row of a chunk.
struct PhaseRow {
    Amplitude<double> factors[blockLength];
};

/// A stage's leading phases are a product of rows from several tables, which lie one after another: by column, by the
/// high bits of the chunk's number, and by each digit of the share's number that matters. The stage is wide and
/// complex.
struct PhaseTables {
    static constexpr int numColumns = 1 << fragment::Shape{}.numColumnBits();
    static constexpr int digitBits = 4;
    static constexpr unsigned none = ~0U;

    unsigned firstRow = none;
    std::uint8_t digits = 0;
    std::uint8_t numIdleChunkBits = 0;  ///< The low bits of a chunk's number, on which no phase depends.

    [[nodiscard]] QUEST_HOST_DEVICE unsigned rowOfColumn(unsigned column) const { return firstRow + column; }
    [[nodiscard]] QUEST_HOST_DEVICE unsigned rowOfChunk(unsigned number) const {
        return rowOfColumn(numColumns) + (number >> numIdleChunkBits);
    }

    template <typename Visit>
    QUEST_HOST_DEVICE void forEachRowOfShare(unsigned share, unsigned numChunks, const Visit& visit) const {
        unsigned table = rowOfChunk(numChunks);
        QUEST_KEEP_LOOP
        for (unsigned rest = digits; rest != 0; rest &= rest - 1, table += 1U << digitBits)
            visit(table + ((share >> (digitBits * lowestBit(rest))) & ((1U << digitBits) - 1)));
    }
};

/// Packs a chunk's offset in bytes with, in the high bits, the number of its matrix.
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
    static constexpr int maxSelectors = 4;
    static constexpr int maxShareNumberBits = 32;

    /// The images of the bits of a lane, and of the number of an element of its fragment. Each word holds an offset in
    /// amplitudes for the input, and in its high half one for the output.
    unsigned ofLaneBit[numLaneBits] = {};
    unsigned ofElementBit[2] = {};

    /// carries[k] is the XOR of the words of chunks n - 1 and n, where n ends in k zero bits. The selecting bits are
    /// the highest of n, so a warp, which takes consecutive chunks, rarely changes matrix.
    unsigned carries[maxChunkNumberBits] = {};

    /// The first chunk's word, in share 0. The parities of another share's number with these masks add to the number
    /// of the matrix, and tell which slots have been flipped by CX gates.
    unsigned firstWord = 0;
    unsigned selectors[maxSelectors] = {};
    unsigned slotControls[numSlots] = {};
    unsigned slotOffsets[numSlots] = {};

    unsigned firstStrip = 0;
    std::uint8_t numStrips = 0;  ///< Of one matrix.
    std::uint8_t chunksPerMatrix = 0;
    fragment::Shape shape;
    PhaseTables phases;

    [[nodiscard]] QUEST_HOST_DEVICE ChunkWord chunk(unsigned share, unsigned number) const {
        unsigned word = firstWord ^ combine(carries, number ^ (number >> 1));
        QUEST_UNROLL
        for (int k = 0; k < numSlots; k++) word ^= (countBits(share & slotControls[k]) & 1) * slotOffsets[k];
        QUEST_UNROLL
        for (int k = 0; k < maxSelectors; k++)
            word ^= (countBits(share & selectors[k]) & 1) << (ChunkWord::offsetBits + k);
        return {word};
    }

    /// The same as `chunk`, but quicker.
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

    [[nodiscard]] QUEST_HOST_DEVICE unsigned stripOf(ChunkWord chunk) const {
        return firstStrip + chunk.matrix() * numStrips;
    }
};

}  // namespace quest::gpu
