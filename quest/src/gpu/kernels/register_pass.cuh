/** @file
 * The portable tile kernel, whose stages apply gates one by one in registers. It is slow to compile, so each pair of
 * types has a translation unit of its own.
 */
#pragma once

#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/tile_transfer.cuh"

namespace quest::gpu {

template <typename T, typename C, int MaxThreads>
__global__ __launch_bounds__(MaxThreads,
                             1) void registerPass(Amplitude<T>* amps, const Instruction* __restrict__ instructions,
                                                  const Amplitude<C>* __restrict__ data,
                                                  const __grid_constant__ TileProgram<RegisterStage> program) {
    Amplitude<T>* const tile = sharedTile<T>();
    const TileLayout& layout = program.layout;
    const unsigned numBlocks = 1U << (layout.numBits - numSlots);
    for (Index visit = blockIdx.x; visit < layout.numTiles; visit += gridDim.x) {
        const Mask first = layout.firstIndex(layout.numberOf(visit));
        startLoadingPortableTile(tile, amps + first, layout);
        finishCopiesToShared();
        __syncthreads();
        for (int k = 0; k < program.numStages; k++) {
            ArgumentElement<RegisterStage> stage = program.stages[k];
            for (unsigned block = threadIdx.x; block < numBlocks; block += blockDim.x)
                RegisterBlock<T, C>(tile, stage, block, first).run(instructions, data);
            __syncthreads();
        }
        storeTile(tile, amps + first, layout);
        __syncthreads();
    }
}

template <typename T, typename C>
void launchRegisterPass(Stream& stream, const Work& work, Amplitude<T>* amps, const TileProgram<RegisterStage>& program,
                        const Instruction* instructions, const Amplitude<C>* data) {
    static constexpr KernelInfo info{"quest::registerPass"};
    const Grid grid = gridOfBlocks(program.layout.numTiles, sizeof(Amplitude<T>) << program.layout.numBits);
    stream.launchEither(info, work, registerPass<T, C, maxHighRegisterBlockSize>, registerPass<T, C, maxBlockSize>,
                        grid, amps, instructions, data, program);
}

}  // namespace quest::gpu
