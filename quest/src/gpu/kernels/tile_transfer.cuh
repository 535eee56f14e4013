/** @file
 * Moves tiles between global and shared memory, and between the blocks of a cluster, with a block of any size.
 */
#pragma once

#include "gpu/program/tile_layout.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

template <typename T>
__device__ __forceinline__ Amplitude<T>* sharedTile() {
    extern __shared__ Amplitude<double> sharedTileMemory[];
    return reinterpret_cast<Amplitude<T>*>(sharedTileMemory);
}

template <typename T>
Grid gridFor(const TileLayout& layout) {
    Grid grid = gridOfBlocks(layout.numVisits(), sizeof(Amplitude<T>) << layout.numBits);
    grid.blocksPerCluster = layout.blocksPerCluster();
    return grid;
}

template <typename Visit>
__device__ __forceinline__ void forEachSpotOfThread(const TileLayout& layout, const TileTransfer& transfer, Mask first,
                                                    const Visit& visit) {
    const unsigned thread = threadNumber();
    const TileSpot own = transfer.lowPartOf(thread) ^ TileSpot { first, 0 };
    QUEST_KEEP_LOOP
    for (unsigned number = thread; number < layout.numBatches(); number += blockDim.x) {
        const TileSpot batch = own ^ transfer.highPartOf(number);
        QUEST_UNROLL
        for (const TileSpot& spot : transfer.inBatch) visit(batch ^ spot);
    }
}

/// Follow it with finishCopiesToShared. Ordinary loads, if the layout asks for them, test the path of other GPUs.
template <typename T>
__device__ __forceinline__ void startLoadingShare(Amplitude<T>* tile, const Amplitude<T>* amps, Index share,
                                                  const TileLayout& layout) {
    const auto forEachSpot = [&](const auto& visit) {
        forEachSpotOfThread(layout, layout.load, layout.sourceOf(share), visit);
    };
    if (layout.loadedOnlyIf.mask != 0)
        forEachSpot([&](const TileSpot& spot) {
            if (layout.loadedOnlyIf.admit(spot.index))
                startCopyToShared(tile + spot.offset, amps + spot.index);
            else
                tile[spot.offset] = {0, 0};
        });
    else if (layout.isCopiedPlainly)
        forEachSpot([&](const TileSpot& spot) { tile[spot.offset] = amps[spot.index]; });
    else
        forEachSpot([&](const TileSpot& spot) { startCopyToShared(tile + spot.offset, amps + spot.index); });
}

template <typename T>
__device__ __forceinline__ void storeShare(const Amplitude<T>* tile, Amplitude<T>* amps, Mask destination,
                                           const TileLayout& layout) {
    forEachSpotOfThread(layout, layout.store, destination,
                        [&](const TileSpot& spot) { amps[spot.index] = tile[spot.offset]; });
}

template <typename T>
__device__ __forceinline__ void exchangeShares(Amplitude<T>* tile, const ShareExchange& exchange,
                                               const TileLayout& layout) {
    const unsigned inCluster = blockIdx.x & (layout.blocksPerCluster() - 1);
    synchroniseCluster();
    QUEST_KEEP_LOOP
    for (unsigned number = threadNumber(); number < exchange.numBatches(); number += blockDim.x) {
        const ShareExchange::Swap swap = exchange.batch(number, layout.clusterBitsOf(inCluster));
        Amplitude<T>* const theirs = sharedMemoryOf(inCluster ^ swap.distance, tile);
        // All the loads come first, so that their latencies overlap.
        Amplitude<T> taken[ShareExchange::maxBatchLength];
        QUEST_UNROLL
        for (int k = 0; k < ShareExchange::maxBatchLength; k++) taken[k] = theirs[swap.theirs ^ exchange.inBatch[k]];
        QUEST_UNROLL
        for (int k = 0; k < ShareExchange::maxBatchLength; k++) {
            if (k >= exchange.batchLength) continue;  // Clang would not unroll a loop that breaks.
            Amplitude<T>& own = tile[swap.own ^ exchange.inBatch[k]];
            theirs[swap.theirs ^ exchange.inBatch[k]] = own;
            own = taken[k];
        }
    }
    synchroniseCluster();
}

/// Takes a share whose copies have been started through its stages and exchanges, and stores it. `runStage` takes the
/// stage's number, and must pass a barrier before it touches the share.
template <typename T, typename Stage, typename RunStage>
__device__ __forceinline__ void finishShare(Amplitude<T>* tile, Amplitude<T>* amps, Index share,
                                            const TileProgram<Stage>& program, const RunStage& runStage) {
    // A block may store where another of its cluster loads. Without an exchange, they need not meet until then.
    const bool meetsAtStore = program.layout.blocksPerCluster() > 1 && program.numExchanges == 0;
    const Mask destination = program.layout.destinationOf(share);  // Found while the copies are under way.
    finishCopiesToShared();
    if (meetsAtStore) arriveInCluster();
    QUEST_KEEP_LOOP
    for (int run = 0, k = 0;; run++) {
        QUEST_KEEP_LOOP
        for (const int end = program.endOfRun(run); k < end; k++) runStage(k);
        if (run == program.numExchanges) break;
        exchangeShares(tile, program.exchanges[run], program.layout);
    }
    if (meetsAtStore) waitForCluster();
    __syncthreads();
    storeShare(tile, amps, destination, program.layout);
    __syncthreads();
}

}  // namespace quest::gpu
