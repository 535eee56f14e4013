/** @file
 * Where a tile's amplitudes lie in global and in shared memory.
 *
 * Every map here is linear over XOR, so a kernel needs only the image of each bit. Headers in this folder compile for
 * host and device, which lets the tests run the GPU's programs without a GPU.
 */
#pragma once

#include <cstdint>

#include "core/base/amplitude.hpp"
#include "core/operations/operation.hpp"

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define QUEST_UNROLL _Pragma("unroll")
#define QUEST_KEEP_LOOP _Pragma("unroll 1")
#else
#define QUEST_UNROLL
#define QUEST_KEEP_LOOP
#endif

namespace quest::gpu {

/// The most bits of a tile that one block holds, and the most that a cluster of blocks adds.
inline constexpr int maxTileBits = 13;
inline constexpr int maxClusterBits = 3;

/// Of the caches in front of global memory.
inline constexpr unsigned bytesPerLine = 128;

/// A stage works on this many of the tile's bits, called its slots, and so on blocks of 16 amplitudes.
inline constexpr int numSlots = 4;
inline constexpr int blockLength = 1 << numSlots;

/// Rounds to 37 significant bits, which removes a double's rounding error and keeps far more than a float holds.
///
/// A result such as (x + y) / 2 often lies halfway between two floats, and should round to the even one. If the factor
/// comes from two Hadamards it is not exactly 1/2, and its error would break every such tie in the same direction.
QUEST_HOST_DEVICE double dropRoundingError(double value) {
    constexpr std::uint64_t lastKeptBit = 1U << 16;
    std::uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof bits);
    bits = (bits + lastKeptBit / 2) & ~(lastKeptBit - 1);
    __builtin_memcpy(&value, &bits, sizeof bits);
    return value;
}

template <typename To, typename From>
QUEST_HOST_DEVICE Amplitude<To> convertTo(const Amplitude<From> amplitude) {
    if constexpr (sizeof(To) < sizeof(From))
        return {static_cast<To>(dropRoundingError(amplitude.re)), static_cast<To>(dropRoundingError(amplitude.im))};
    else
        return {amplitude.re, amplitude.im};
}

/// The XOR of the images of the bits of `number`.
template <typename Image, int N>
QUEST_HOST_DEVICE auto combine(const Image (&images)[N], unsigned number) {
    decltype(images[0] * number) result = 0;
    QUEST_UNROLL
    for (int k = 0; k < N; k++) result ^= images[k] * ((number >> k) & 1);
    return result;
}

/// Up to four index bits that choose an entry of a table.
struct Selector {
    static constexpr int capacity = 4;
    static constexpr unsigned unused = 63;  ///< No index has this bit set.

    unsigned positions = unused * 0x01010101U;  ///< One in each byte.

    static Selector of(const Targets& positions) {
        Selector selector;
        for (int k = 0; k < positions.size(); k++) selector.assign(k, positions[k]);
        return selector;
    }

    void assign(int k, int position) { positions = (positions & ~(0xFFU << (8 * k))) | (position << (8 * k)); }

    [[nodiscard]] QUEST_HOST_DEVICE unsigned operator()(Mask index) const {
        unsigned entry = 0;
        QUEST_UNROLL
        for (int k = 0; k < capacity; k++)
            entry |= (static_cast<unsigned>(index >> ((positions >> (8 * k)) & unused)) & 1) << k;
        return entry;
    }
};

/// An index, and its offset in shared memory. Both are relative to the first of a block's share.
struct TileSpot {
    Mask index = 0;
    unsigned offset = 0;

    [[nodiscard]] QUEST_HOST_DEVICE TileSpot operator^(const TileSpot& other) const {
        return {index ^ other.index, offset ^ other.offset};
    }
};

/// A load or a store. A thread moves a batch of eight amplitudes at a time, and consecutive batches are adjacent in
/// global memory. A thread's batches agree in their low bits, since a block has a multiple of 32 threads.
struct TileTransfer {
    static constexpr int batchBits = 3;
    static constexpr int numLowBits = 5;
    static constexpr int numMiddleBits = 2;
    static constexpr int numHighBits = maxTileBits - batchBits - numLowBits - numMiddleBits;

    /// The parts that the bits of a batch's number add.
    TileSpot ofLowBit[numLowBits], ofMiddleBits[1 << numMiddleBits], ofHighBits[1 << numHighBits];
    TileSpot inBatch[1 << batchBits];

    [[nodiscard]] QUEST_HOST_DEVICE TileSpot lowPartOf(unsigned number) const {
        TileSpot spot;
        QUEST_UNROLL
        for (int k = 0; k < numLowBits; k++)
            if (((number >> k) & 1) != 0) spot = spot ^ ofLowBit[k];
        return spot;
    }

    [[nodiscard]] QUEST_HOST_DEVICE TileSpot highPartOf(unsigned number) const {
        number >>= numLowBits;
        return ofMiddleBits[number & ((1U << numMiddleBits) - 1)] ^ ofHighBits[number >> numMiddleBits];
    }

    [[nodiscard]] QUEST_HOST_DEVICE TileSpot batch(unsigned number) const {
        return lowPartOf(number) ^ highPartOf(number);
    }

    Mask ofClusterBit[maxClusterBits] = {};
};

/// Pairs of bits outside the tile that change places, so that a tile is stored where its partner was.
struct TileSwaps {
    int numPairs = 0;
    std::uint8_t pairs[maxIndexBits / 2][2] = {};  ///< Bits of a tile's number.

    [[nodiscard]] QUEST_HOST_DEVICE Mask pair(int k) const { return bit(pairs[k][0]) | bit(pairs[k][1]); }

    [[nodiscard]] QUEST_HOST_DEVICE Index partnerOf(Index tile) const {
        QUEST_KEEP_LOOP
        for (int k = 0; k < numPairs; k++)
            if (hasOddParity(tile & pair(k))) tile ^= pair(k);
        return tile;
    }

    /// Lists all the tiles so that partners are at 2n and 2n + 1. A tile that is its own partner is listed with
    /// another.
    [[nodiscard]] QUEST_HOST_DEVICE Index listed(Index position) const {
        const bool isSecond = (position & 1) != 0;
        Index tile = insertZeros(position >> 1, bit(pairs[0][0]));
        // The first pair is 01 or 00. The tiles in which it is 11 take the places of those 00s that are listed second.
        if ((tile & pair(0)) == 0) {
            const Index partner = partnerOf(tile);
            if (partner == tile) return isSecond ? tile ^ pair(0) : tile;
            if (partner < tile) tile ^= pair(0);
        }
        return isSecond ? partnerOf(tile) : tile;
    }
};

/// The part of a tile that one block holds is a share. A share's number is its tile's, followed by the cluster bits.
struct TileLayout {
    Mask bits = 0;          ///< The index bits that vary within a tile.
    Index numTiles = 0;     ///< Not counting the tiles that are skipped because they hold only zeros.
    Controls occupied;      ///< The bits that the numbers of all those tiles have in common.
    Controls loadedOnlyIf;  ///< The amplitudes at other indices are known to be zero.
    int numBits = 0;        ///< Of a share.
    int numClusterBits = 0;
    bool isCopiedPlainly = false;  ///< Whether to use ordinary loads, even where copies can be asynchronous.
    TileTransfer load, store;
    TileSwaps swaps;

    /// What X and CX gates do to a whole tile as it is stored. The bits of `flipped` change. So does the kth bit of
    /// `controlled`, if the tile's number has odd parity with controls[k].
    Mask flipped = 0;
    Mask controlled = 0;
    Mask controls[maxTileBits + maxClusterBits] = {};

    /// The runs of neighbouring bits in `bits`, lowest first.
    int numRuns = 0;
    struct Run {
        std::uint8_t start, length;
    } runs[maxTileBits + maxClusterBits] = {};

    void setBits(Mask tile) {
        bits = tile;
        for (const int start : BitsOf(tile & ~(tile << 1)))
            runs[numRuns++] = {static_cast<std::uint8_t>(start),
                               static_cast<std::uint8_t>(lowestBit(~(tile >> start)))};
    }

    /// The same as insertZeros(number, bits), but quicker. Every block waits for it before it can load.
    [[nodiscard]] QUEST_HOST_DEVICE Mask spread(Mask number) const {
        QUEST_KEEP_LOOP
        for (int k = 0; k < numRuns; k++) {
            const Mask high = number & (~Mask{0} << runs[k].start);
            number ^= high ^ (high << runs[k].length);
        }
        return number;
    }

    void skipUnless(Controls onIndex) {
        occupied = {extractBits(onIndex.mask, ~bits), extractBits(onIndex.values, ~bits)};
        numTiles >>= countBits(onIndex.mask);
    }

    /// Partners share a cluster, since neither may be stored before both are loaded.
    [[nodiscard]] QUEST_HOST_DEVICE unsigned blocksPerCluster() const {
        return (swaps.numPairs > 0 ? 2U : 1U) << numClusterBits;
    }

    [[nodiscard]] QUEST_HOST_DEVICE Index numVisits() const { return numTiles << numClusterBits; }
    [[nodiscard]] QUEST_HOST_DEVICE unsigned numBatches() const { return 1U << (numBits - TileTransfer::batchBits); }
    [[nodiscard]] QUEST_HOST_DEVICE unsigned clusterBitsOf(Index share) const {
        return static_cast<unsigned>(share) & ((1U << numClusterBits) - 1);
    }

    [[nodiscard]] QUEST_HOST_DEVICE Index shareAt(Index visit) const {
        const Index position = visit >> numClusterBits;
        const Index tile =
            swaps.numPairs > 0 ? swaps.listed(position) : insertZeros(position, occupied.mask) | occupied.values;
        return (tile << numClusterBits) | clusterBitsOf(visit);
    }

    [[nodiscard]] QUEST_HOST_DEVICE Mask firstIndexOfTile(Index share) const { return spread(share >> numClusterBits); }

    /// The indices that a share's first amplitude is loaded from and stored to.
    [[nodiscard]] QUEST_HOST_DEVICE Mask sourceOf(Index share) const {
        return firstIndexOfTile(share) ^ combine(load.ofClusterBit, clusterBitsOf(share));
    }

    [[nodiscard]] QUEST_HOST_DEVICE Mask destinationOf(Index share) const {
        const Index tile = share >> numClusterBits;
        Mask index = spread(swaps.partnerOf(tile)) ^ flipped ^ combine(store.ofClusterBit, clusterBitsOf(share));
        int k = 0;
        QUEST_KEEP_LOOP
        for (Mask rest = controlled; rest != 0; rest &= rest - 1)
            if (hasOddParity(tile & controls[k++])) index ^= rest & ~(rest - 1);
        return index;
    }
};

/// Swaps amplitudes between the blocks of a cluster, so that other bits of the tile lie within a share.
///
/// If n bits change, a block has 2^n - 1 others to swap with, one in each round, and each moves half of what they swap.
struct ShareExchange {
    static constexpr int maxBatchLength = 4;

    struct Swap {
        unsigned own, theirs;  ///< Offsets in shared memory.
        unsigned distance;     ///< The XOR of the two blocks' cluster bits.
    };

    std::uint8_t beforeStage = 0;
    std::uint8_t numRounds = 0;
    std::uint8_t numBatchBits = 0;  ///< Of one round.
    std::uint8_t batchLength = 0;
    std::uint16_t upperHalf = 0;
    std::uint16_t inBatch[maxBatchLength] = {};
    std::uint16_t ofBatchBit[maxTileBits - 4] = {};
    std::uint16_t ofClusterBit[maxClusterBits] = {};

    /// What each bit of the round's number adds to `own`, to the XOR of the two offsets, and to `distance`.
    std::uint16_t owns[maxClusterBits] = {}, differences[maxClusterBits] = {}, distances[maxClusterBits] = {};

    [[nodiscard]] QUEST_HOST_DEVICE unsigned numBatches() const { return unsigned{numRounds} << numBatchBits; }

    /// The first swap of a batch, for the block with these cluster bits.
    [[nodiscard]] QUEST_HOST_DEVICE Swap batch(unsigned number, unsigned clusterBits) const {
        const unsigned round = (number >> numBatchBits) + 1;
        const unsigned distance = combine(distances, round);
        const unsigned own = combine(ofClusterBit, clusterBits) ^ combine(owns, round) ^ combine(ofBatchBit, number) ^
                             ((clusterBits ^ distance) < clusterBits ? upperHalf : 0U);
        return {own, own ^ combine(differences, round), distance};
    }
};

/// A tile kernel's argument, which stays under the 4 KiB that every GPU accepts.
template <typename Stage>
struct TileProgram {
    static constexpr int maxExchanges = 4;
    static constexpr int maxStages = 2400 / sizeof(Stage);

    TileLayout layout;
    int numStages = 0;
    int numExchanges = 0;
    ShareExchange exchanges[maxExchanges];
    Stage stages[maxStages];

    /// The exchanges cut the stages into runs. This is the stage at which a run ends.
    [[nodiscard]] QUEST_HOST_DEVICE int endOfRun(int run) const {
        return run < numExchanges ? exchanges[run].beforeStage : numStages;
    }
};

}  // namespace quest::gpu
