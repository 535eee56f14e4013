/** @file
 * The portable tile kernel, whose stages apply gates one by one in registers. It is slow to compile, so each pair of
 * types has a translation unit of its own.
 */
#pragma once

#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/tile_transfer.cuh"

namespace quest::gpu {

/// This is apart from the kernel so that Clang resolves its references to `program` before it inlines them. For AMD's
/// GPUs it would otherwise copy all of the arguments to each thread's private memory.
template <typename T, typename C>
__device__ __forceinline__ void runRegisterProgram(Amplitude<T>* amps, const Instruction* instructions,
                                                   const Amplitude<C>* data,
                                                   const TileProgram<RegisterStage>& program) {
    Amplitude<T>* const tile = sharedTile<T>();
    const TileLayout& layout = program.layout;
    const unsigned numBlocks = 1U << (layout.numBits - numSlots);
    for (Index visit = blockIdx.x; visit < layout.numVisits(); visit += gridDim.x) {
        const Index share = layout.shareAt(visit);
        const Mask firstOfTile = layout.firstIndexOfTile(share);
        startLoadingShare(tile, amps, share, layout);
        finishShare(tile, amps, share, program, [&](int k) {
            const RegisterStage& stage = program.stages[k];
            const Mask first = firstOfTile | stage.indexOfShare(layout.clusterBitsOf(share));
            __syncthreads();
            for (unsigned block = threadIdx.x; block < numBlocks; block += blockDim.x)
                RegisterBlock<T, C>(tile, stage, block, first).run(instructions, data);
        });
    }
}

template <typename T, typename C, int MaxThreads>
__global__ __launch_bounds__(MaxThreads,
                             1) void registerPass(Amplitude<T>* amps, const Instruction* __restrict__ instructions,
                                                  const Amplitude<C>* __restrict__ data,
                                                  const __grid_constant__ TileProgram<RegisterStage> program) {
    runRegisterProgram(amps, instructions, data, program);
}

template <typename T, typename C>
void launchRegisterPass(Stream& stream, const Work& work, Amplitude<T>* amps, const TileProgram<RegisterStage>& program,
                        const Instruction* instructions, const Amplitude<C>* data) {
    static constexpr KernelInfo info{"quest::registerPass"};
    stream.launchEither(info, work, registerPass<T, C, maxHighRegisterBlockSize>, registerPass<T, C, maxBlockSize>,
                        gridFor<T>(program.layout), amps, instructions, data, program);
}

}  // namespace quest::gpu
