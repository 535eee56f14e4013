/** @file
 * The kernel that exchanges pairs of index bits.
 */
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/tile_transfer.cuh"

namespace quest::gpu {

namespace {

template <typename T>
__global__ __launch_bounds__(maxBlockSize) void swapBits(Amplitude<T>* amps,
                                                         const __grid_constant__ TileLayout layout) {
    Amplitude<T>* const tile = sharedTile<T>();
    Amplitude<T>* const partnerTile = tile + (1 << layout.numBits);
    for (Index number = blockIdx.x; number < layout.numTiles; number += gridDim.x) {
        const Index partner = layout.swaps.partnerOf(number);
        if (partner < number) continue;
        startLoadingShare(tile, amps, number, layout);
        if (partner != number) startLoadingShare(partnerTile, amps, partner, layout);
        finishCopiesToShared();
        __syncthreads();
        storeShare(tile, amps, layout.destinationOf(number), layout);
        if (partner != number) storeShare(partnerTile, amps, layout.destinationOf(partner), layout);
        __syncthreads();
    }
}

constexpr KernelInfo info{"quest::swapBits"};

}  // namespace

template <typename T>
void launchBitSwaps(Stream& stream, const Work& work, Amplitude<T>* amps, const TileLayout& layout) {
    Grid grid = gridOfBlocks(layout.numTiles, 2 * sizeof(Amplitude<T>) << layout.numBits);
    grid.maxAutomaticBlockSize = maxBlockSize;  // Two tiles may leave room for only one block.
    stream.launch(info, work, swapBits<T>, grid, amps, layout);
}

template void launchBitSwaps(Stream&, const Work&, Amplitude<float>*, const TileLayout&);
template void launchBitSwaps(Stream&, const Work&, Amplitude<double>*, const TileLayout&);

}  // namespace quest::gpu
