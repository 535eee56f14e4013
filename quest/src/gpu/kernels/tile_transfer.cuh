/** @file
 * Moves tiles between global and shared memory, with a block of any size.
 */
#pragma once

#include "gpu/program/tile_layout.hpp"
#include "gpu/runtime/platform.hpp"

namespace quest::gpu {

template <typename T>
__device__ __forceinline__ Amplitude<T>* sharedTile() {
    extern __shared__ Amplitude<double> sharedTileMemory[];
    return reinterpret_cast<Amplitude<T>*>(sharedTileMemory);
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

/// `first` is the tile's first amplitude. Follow it with finishCopiesToShared.
template <typename T>
__device__ __forceinline__ void startLoadingTile(Amplitude<T>* tile, const Amplitude<T>* first,
                                                 const TileLayout& layout) {
    forEachSpotOfThread(layout,
                        [&](const TileSpot& spot) { startCopyToShared(tile + spot.loadedTo, first + spot.index); });
}

/// Like startLoadingTile, but with ordinary loads if the layout asks, which tests the path that other GPUs take.
template <typename T>
__device__ __forceinline__ void startLoadingPortableTile(Amplitude<T>* tile, const Amplitude<T>* first,
                                                         const TileLayout& layout) {
    if (layout.isCopiedPlainly)
        forEachSpotOfThread(layout, [&](const TileSpot& spot) { tile[spot.loadedTo] = first[spot.index]; });
    else
        startLoadingTile(tile, first, layout);
}

template <typename T>
__device__ __forceinline__ void storeTile(const Amplitude<T>* tile, Amplitude<T>* first, const TileLayout& layout) {
    forEachSpotOfThread(layout, [&](const TileSpot& spot) { first[spot.index] = tile[spot.storedFrom]; });
}

}  // namespace quest::gpu
