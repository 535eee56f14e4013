/** @file
 * Moves tiles between global and shared memory, with a block of any size.
 *
 * A tile may be held in double precision for a store in single.
 */
#pragma once

#include "gpu/program/tile_layout.hpp"
#include "gpu/runtime/platform.hpp"

namespace quest::gpu {

template <typename Held>
__device__ __forceinline__ Amplitude<Held>* sharedTile() {
    extern __shared__ Amplitude<double> sharedTileMemory[];
    return reinterpret_cast<Amplitude<Held>*>(sharedTileMemory);
}

template <typename Visit>
__device__ __forceinline__ void forEachSpotOfThread(const TileLayout& layout, const Visit& visit) {
    QUEST_KEEP_LOOP
    for (unsigned number = threadIdx.x; number < layout.numBatches(); number += blockDim.x) {
        const TileSpot batch = layout.batch(number);
        QUEST_UNROLL
        for (const TileSpot& spot : layout.inBatch) visit(batch ^ spot);
    }
}

/// `first` is the tile's first amplitude.
template <typename Held, typename T>
__device__ __forceinline__ void startLoadingTile(Amplitude<Held>* tile, const Amplitude<T>* first,
                                                 const TileLayout& layout) {
    forEachSpotOfThread(layout, [&](const TileSpot& spot) {
        startCopyToShared(reinterpret_cast<Amplitude<T>*>(tile + spot.loadedTo), first + spot.index);
    });
}

/// The same for the kernels that run on any GPU, which can be made to copy as all GPUs can.
template <typename T>
__device__ __forceinline__ void startLoadingPortableTile(Amplitude<T>* tile, const Amplitude<T>* first,
                                                         const TileLayout& layout) {
    if (layout.isCopiedPlainly)
        forEachSpotOfThread(layout, [&](const TileSpot& spot) { tile[spot.loadedTo] = first[spot.index]; });
    else
        startLoadingTile(tile, first, layout);
}

/// Other threads see this thread's share of the tile after a barrier.
template <typename T, typename Held>
__device__ __forceinline__ void finishLoadingTile(Amplitude<Held>* tile, const TileLayout& layout) {
    finishCopiesToShared();
    if constexpr (sizeof(Held) > sizeof(T))
        forEachSpotOfThread(layout, [&](const TileSpot& spot) {
            const Amplitude<T> narrow = *reinterpret_cast<Amplitude<T>*>(tile + spot.loadedTo);
            tile[spot.loadedTo] = {narrow.re, narrow.im};
        });
}

template <typename Held, typename T>
__device__ __forceinline__ void storeTile(const Amplitude<Held>* tile, Amplitude<T>* first, const TileLayout& layout) {
    forEachSpotOfThread(layout, [&](const TileSpot& spot) {
        const Amplitude<Held> amplitude = tile[spot.storedFrom];
        first[spot.index] = {static_cast<T>(amplitude.re), static_cast<T>(amplitude.im)};
    });
}

}  // namespace quest::gpu
