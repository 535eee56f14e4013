/** @file
 * The kernel that exchanges pairs of index bits.
 */
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/tile_transfer.cuh"

namespace quest::gpu {

namespace {

template <typename T>
__global__ __launch_bounds__(maxBlockSize) void swapBits(Amplitude<T>* amps,
                                                         const __grid_constant__ BitSwapProgram program) {
    const TileLayout& layout = program.layout;
    Amplitude<T>* const tile = sharedTile<T>();
    Amplitude<T>* const partnerTile = tile + (1 << layout.numBits);
    for (Index number = blockIdx.x; number < layout.numTiles; number += gridDim.x) {
        const Mask first = layout.firstIndex(number);
        const Mask partner = program.partnerOf(first);
        if (partner < first) continue;
        startLoadingPortableTile(tile, amps + first, layout);
        if (partner != first) startLoadingPortableTile(partnerTile, amps + partner, layout);
        finishCopiesToShared();
        __syncthreads();
        storeTile(tile, amps + partner, layout);
        if (partner != first) storeTile(partnerTile, amps + first, layout);
        __syncthreads();
    }
}

constexpr KernelInfo info{"quest::swapBits"};

}  // namespace

template <typename T>
void launchBitSwaps(Stream& stream, const Work& work, Amplitude<T>* amps, const BitSwapProgram& program) {
    Grid grid = gridOfBlocks(program.layout.numTiles, 2 * sizeof(Amplitude<T>) << program.layout.numBits);
    grid.maxAutomaticBlockSize = maxBlockSize;  // Two tiles may leave room for only one block.
    stream.launch(info, work, swapBits<T>, grid, amps, program);
}

template void launchBitSwaps(Stream&, const Work&, Amplitude<float>*, const BitSwapProgram&);
template void launchBitSwaps(Stream&, const Work&, Amplitude<double>*, const BitSwapProgram&);

}  // namespace quest::gpu
