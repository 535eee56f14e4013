/** @file
 * The tile kernel whose stages are dense matrices on the tensor cores.
 */
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/tile_transfer.cuh"

namespace quest::gpu {

namespace {

using fragment::chunkLength;
using fragment::matrixLength;

/// A lane's share of a complex matrix a + ib, arranged so that three real products make the complex one:
/// with s = a(x + y), the product with x + iy is (s - (a + b)y) + i(s + (b - a)x).
class MatrixShare {
public:
    __device__ __forceinline__ void load(const TensorMatrix& matrix, unsigned lane) {
        QUEST_UNROLL
        for (int k = 0; k < matrixLength; k++) {
            const Amplitude<double> element = matrix.elements[k][lane];
            real_[k] = element.re;
            negatedSum_[k] = -element.re - element.im;
            difference_[k] = element.im - element.re;
        }
    }

    __device__ __forceinline__ void multiply(const Amplitude<double> (&input)[chunkLength],
                                             Amplitude<double> (&output)[chunkLength]) const {
        double x[chunkLength], y[chunkLength], sum[chunkLength], shared[chunkLength], re[chunkLength], im[chunkLength];
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) {
            x[k] = input[k].re;
            y[k] = input[k].im;
            sum[k] = x[k] + y[k];
        }
        tensorMultiplyAdd(shared, real_, sum, {0, 0, 0, 0});
        tensorMultiplyAdd(re, negatedSum_, y, shared);
        tensorMultiplyAdd(im, difference_, x, shared);
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) output[k] = {re[k], im[k]};
    }

private:
    double real_[matrixLength], negatedSum_[matrixLength], difference_[matrixLength];
};

/// The chunks of every stage that belong to one warp.
struct WarpShare {
    unsigned lane, firstChunk, endChunk;
};

__device__ __forceinline__ WarpShare shareOfThisWarp(const TileLayout& layout) {
    // Reading it from one lane tells the compiler that the whole warp has the same value.
    const unsigned warp = readLane(threadIdx.x / warpWidth, 0);
    const unsigned numWarps = blockDim.x / warpWidth;
    const unsigned numChunks = 1U << (layout.numBits - numChunkBits);
    return {threadIdx.x % warpWidth, (warp * numChunks + numWarps - 1) / numWarps,
            ((warp + 1) * numChunks + numWarps - 1) / numWarps};
}

/// Begins with a barrier, after starting to fetch its matrix. Each chunk is loaded while the one before is multiplied.
__device__ __forceinline__ void runStage(Amplitude<double>* tile, const TensorStage& stage,
                                         const TensorMatrix* matrices, const WarpShare& warp) {
    ChunkWord upcoming = stage.chunk(warp.firstChunk);
    MatrixShare matrix;
    matrix.load(matrices[upcoming.matrix()], warp.lane);
    unsigned inputOffsets[chunkLength], outputOffsets[chunkLength];
    QUEST_UNROLL
    for (int k = 0; k < chunkLength; k++) {
        inputOffsets[k] = stage.offsetOf(fragment::ofInput(warp.lane, 0)) ^ stage.offsetOf(fragment::ofInput(0, k));
        outputOffsets[k] = stage.offsetOf(fragment::ofOutput(warp.lane, 0)) ^ stage.offsetOf(fragment::ofOutput(0, k));
    }
    __syncthreads();
    if (warp.firstChunk == warp.endChunk) return;

    Amplitude<double> next[chunkLength];
    const auto loadUpcoming = [&] {
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) next[k] = tile[upcoming.offset() ^ inputOffsets[k]];
    };
    loadUpcoming();
    QUEST_KEEP_LOOP
    for (unsigned number = warp.firstChunk + 1; number <= warp.endChunk; number++) {
        const ChunkWord current = upcoming;
        const Amplitude<double> input[] = {next[0], next[1], next[2], next[3]};
        // Lanes overwrite what others have read.
        synchroniseWarp();
        if (number < warp.endChunk) {
            upcoming = stage.chunk(number);
            loadUpcoming();
        }
        Amplitude<double> output[chunkLength];
        matrix.multiply(input, output);
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) tile[current.offset() ^ outputOffsets[k]] = output[k];
        if (upcoming.matrix() != current.matrix()) matrix.load(matrices[upcoming.matrix()], warp.lane);
    }
}

template <typename T, int MaxThreads>
__global__ __launch_bounds__(MaxThreads, 1) void tensorPass(Amplitude<T>* amps,
                                                            const TensorMatrix* __restrict__ matrices,
                                                            const __grid_constant__ TileProgram<TensorStage> program) {
    Amplitude<double>* const tile = sharedTile<double>();
    const TileLayout& layout = program.layout;
    const WarpShare warp = shareOfThisWarp(layout);
    for (Index number = blockIdx.x; number < layout.numTiles; number += gridDim.x) {
        const Mask first = layout.firstIndex(number);
        const auto prefetchMatrix = [&](int k) {
            if (k >= program.numStages) return;
            const TensorStage& stage = program.stages[k];
            const TensorMatrix& matrix = matrices[stage.matrixForTile(first) + stage.chunk(warp.firstChunk).matrix()];
            prefetchLine(reinterpret_cast<const char*>(&matrix) + warp.lane * (sizeof(matrix) / warpWidth));
        };
        startLoadingTile(tile, amps + first, layout);
        prefetchMatrix(0);
        finishLoadingTile<T>(tile, layout);
        QUEST_KEEP_LOOP
        for (int k = 0; k < program.numStages; k++) {
            prefetchMatrix(k + 1);
            runStage(tile, program.stages[k], matrices + program.stages[k].matrixForTile(first), warp);
        }
        __syncthreads();
        storeTile(tile, amps + first, layout);
        __syncthreads();
    }
}

constexpr KernelInfo info{"quest::tensorPass"};

}  // namespace

template <typename T>
void launchTensorPass(Stream& stream, const Work& work, Amplitude<T>* amps, const TileProgram<TensorStage>& program,
                      const TensorMatrix* matrices) {
    const int blockSize = blockSizeOr(preferredTileBlockSize);
    const auto kernel = blockSize <= roomyBlockSize ? tensorPass<T, roomyBlockSize> : tensorPass<T, maxBlockSize>;
    const Grid grid =
        gridOfBlocks(program.layout.numTiles, blockSize, sizeof(Amplitude<double>) << program.layout.numBits);
    stream.launch(info, work, kernel, grid, amps, matrices, program);
}

template void launchTensorPass(Stream&, const Work&, Amplitude<float>*, const TileProgram<TensorStage>&,
                               const TensorMatrix*);
template void launchTensorPass(Stream&, const Work&, Amplitude<double>*, const TileProgram<TensorStage>&,
                               const TensorMatrix*);

}  // namespace quest::gpu
