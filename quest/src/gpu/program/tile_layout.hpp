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

inline constexpr int maxTileBits = 13;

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
QUEST_HOST_DEVICE unsigned combine(const Image (&images)[N], unsigned number) {
    unsigned result = 0;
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

/// An index relative to the tile's first, and the shared-memory offsets that it is loaded to and stored from.
struct TileSpot {
    Mask index = 0;
    unsigned loadedTo = 0;
    unsigned storedFrom = 0;

    [[nodiscard]] QUEST_HOST_DEVICE TileSpot operator^(const TileSpot& other) const {
        return {index ^ other.index, loadedTo ^ other.loadedTo, storedFrom ^ other.storedFrom};
    }
};

/// A thread moves a batch of eight amplitudes at a time. Consecutive batches are adjacent in memory.
struct TileLayout {
    static constexpr int batchBits = 3;
    static constexpr int batchLength = 1 << batchBits;

    Mask bits = 0;
    Index numTiles = 0;  ///< Not counting the tiles that are skipped because they hold only zeros.
    Controls occupied;   ///< The bits that the numbers of all those tiles have in common.
    int numBits = 0;
    bool isCopiedPlainly = false;  ///< Whether to use ordinary loads, even where copies can be asynchronous.
    TileSpot ofBatchBit[maxTileBits - batchBits];
    TileSpot inBatch[batchLength];

    void skipUnless(Controls onIndex) {
        occupied = {extractBits(onIndex.mask, ~bits), extractBits(onIndex.values, ~bits)};
        numTiles >>= countBits(onIndex.mask);
    }

    [[nodiscard]] QUEST_HOST_DEVICE Index numberOf(Index visit) const {
        return insertZeros(visit, occupied.mask) | occupied.values;
    }
    [[nodiscard]] QUEST_HOST_DEVICE Mask firstIndex(Index tile) const { return insertZeros(tile, bits); }
    [[nodiscard]] QUEST_HOST_DEVICE unsigned numBatches() const { return 1U << (numBits - batchBits); }

    [[nodiscard]] QUEST_HOST_DEVICE TileSpot batch(unsigned number) const {
        TileSpot spot;
        QUEST_UNROLL
        for (int k = 0; k < maxTileBits - batchBits; k++)
            if (((number >> k) & 1) != 0) spot = spot ^ ofBatchBit[k];
        return spot;
    }
};

/// A tile kernel's argument, which stays under the 4 KiB that every GPU accepts.
template <typename Stage>
struct TileProgram {
    static constexpr int maxStages = 48;

    TileLayout layout;
    int numStages = 0;
    Stage stages[maxStages];

    static_assert(sizeof(TileLayout) + sizeof(stages) < 4000);
};

}  // namespace quest::gpu
