/** @file
 * The tile kernel whose stages are dense matrices on the tensor cores.
 *
 * The product is computed in double precision even when the amplitudes are floats, which are then rounded to nearest
 * once a stage. The cores' TF32 instructions are a little faster, but they round every sum toward zero, so the state
 * would lose norm with each stage.
 */
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/tile_transfer.cuh"
#include "gpu/program/tensor_stage.hpp"
#include "gpu/runtime/platform.hpp"

namespace quest::gpu {

namespace {

using fragment::chunkLength;
using fragment::matrixLength;

/// A lane's part of a chunk x + iy.
template <typename T>
struct ChunkFragment {
    T x[chunkLength], y[chunkLength];

    __device__ __forceinline__ void load(const char* tile, ChunkWord chunk, const LaneOffsets& offsets) {
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) {
            const auto amplitude = *reinterpret_cast<const Amplitude<T>*>(tile + (chunk.offset() ^ offsets.input[k]));
            x[k] = amplitude.re;
            y[k] = amplitude.im;
        }
    }

    __device__ __forceinline__ void store(char* tile, ChunkWord chunk, const LaneOffsets& offsets) const {
        // Lanes overwrite what others have loaded.
        synchroniseWarp();
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++)
            *reinterpret_cast<Amplitude<T>*>(tile + (chunk.offset() ^ offsets.output[k])) = {x[k], y[k]};
    }

    template <typename U>
    [[nodiscard]] __device__ __forceinline__ ChunkFragment<U> as() const {
        ChunkFragment<U> converted;
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) {
            converted.x[k] = static_cast<U>(x[k]);
            converted.y[k] = static_cast<U>(y[k]);
        }
        return converted;
    }
};

/// A lane's part of a matrix a + ib, arranged so that three real products make the complex one:
/// with s = a(x + y), the product with x + iy is (s - (a + b)y) + i(s + (b - a)x).
class MatrixFragment {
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

    __device__ __forceinline__ ChunkFragment<double> operator*(const ChunkFragment<double>& chunk) const {
        double sum[chunkLength];
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) sum[k] = chunk.x[k] + chunk.y[k];
        double shared[chunkLength];
        ChunkFragment<double> product;
        tensorMultiplyAdd(shared, real_, sum, {0, 0, 0, 0});
        tensorMultiplyAdd(product.x, negatedSum_, chunk.y, shared);
        tensorMultiplyAdd(product.y, difference_, chunk.x, shared);
        return product;
    }

private:
    double real_[matrixLength], negatedSum_[matrixLength], difference_[matrixLength];
};

/// A lane's part of a stage's leading phases, with the factors that are the same for all chunks multiplied out.
class PhaseFragment {
public:
    __device__ __forceinline__ PhaseFragment(const PhaseTables& tables, const PhaseRow* rows, Index tileNumber,
                                             unsigned numChunks, unsigned lane)
        : ofChunks_(rows + tables.rowOfChunk(0)), lane_(lane) {
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++)
            common_[k] = factorIn(rows[tables.rowOfColumn(fragment::ofInput(lane, k).column)], k);
        tables.forEachRowOfTile(tileNumber, numChunks, [&](unsigned row) {
            QUEST_UNROLL
            for (int k = 0; k < chunkLength; k++) common_[k] = common_[k] * factorIn(rows[row], k);
        });
    }

    __device__ __forceinline__ ChunkFragment<double> operator()(ChunkFragment<double> chunk, unsigned number) const {
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) {
            const Amplitude<double> product =
                common_[k] * Amplitude<double>{chunk.x[k], chunk.y[k]} * factorIn(ofChunks_[number], k);
            chunk.x[k] = product.re;
            chunk.y[k] = product.im;
        }
        return chunk;
    }

private:
    __device__ __forceinline__ Amplitude<double> factorIn(const PhaseRow& row, int k) const {
        return row.factors[fragment::ofInput(lane_, k).row];
    }

    const PhaseRow* ofChunks_;
    unsigned lane_;
    Amplitude<double> common_[chunkLength];
};

struct NoPhases {
    __device__ __forceinline__ ChunkFragment<double> operator()(ChunkFragment<double> chunk,
                                                                unsigned /*number*/) const {
        return chunk;
    }
};

/// The chunks of every stage that belong to one warp.
struct WarpRange {
    unsigned lane, firstChunk, endChunk;
};

__device__ __forceinline__ WarpRange rangeOfThisWarp(const TileLayout& layout) {
    // Reading it from one lane tells the compiler that the whole warp has the same value.
    const unsigned warp = readLane(threadIdx.x / warpWidth, 0);
    const unsigned numWarps = blockDim.x / warpWidth;
    const unsigned numChunks = numChunksIn(layout);
    return {threadIdx.x % warpWidth, (warp * numChunks + numWarps - 1) / numWarps,
            ((warp + 1) * numChunks + numWarps - 1) / numWarps};
}

/// A warp's first chunk and matrix in a stage. They are found one stage early, so that the matrix can be prefetched.
struct StageEntry {
    const TensorMatrix* matrices;
    ChunkWord chunk;

    __device__ __forceinline__ StageEntry(const TensorStage& stage, const TensorMatrix* allMatrices, Mask firstIndex,
                                          const WarpRange& warp)
        : matrices(allMatrices + stage.matrixForTile(firstIndex)), chunk(stage.chunk(warp.firstChunk)) {
        prefetch(chunk, warp);
    }

    __device__ __forceinline__ void prefetch(ChunkWord ofChunk, const WarpRange& warp) const {
        prefetchLine(reinterpret_cast<const char*>(matrices + ofChunk.matrix()) +
                     warp.lane * (sizeof(TensorMatrix) / warpWidth));
    }
};

/// Prefetches all the rows of phases that this warp will need, so that their cache misses overlap.
__device__ __forceinline__ void prefetchPhases(const PhaseTables& tables, const PhaseRow* rows, Index tileNumber,
                                               unsigned numChunks, const WarpRange& warp) {
    // A row takes two cache lines.
    const auto prefetch = [&](unsigned row) { prefetchLine(&rows[row].factors[warp.lane % 2 * (blockLength / 2)]); };
    const unsigned pair = warp.lane / 2;
    prefetch(tables.rowOfColumn(pair % (1U << numColumnBits)));
    if (warp.firstChunk + pair < warp.endChunk) prefetch(tables.rowOfChunk(warp.firstChunk + pair));
    tables.forEachRowOfTile(tileNumber, numChunks, prefetch);
}

/// The barrier that ends the previous stage is here, so that the matrix loads while other warps finish.
/// Each chunk is loaded while the one before is multiplied.
template <typename T, typename Phases>
__device__ __forceinline__ void runStage(Amplitude<T>* amps, const TensorStage& stage, const StageEntry& entry,
                                         const Phases& withPhases, const WarpRange& warp) {
    char* const tile = reinterpret_cast<char*>(amps);
    ChunkWord current = entry.chunk;
    MatrixFragment matrix;
    const auto loadMatrix = [&](ChunkWord chunk, unsigned number) {
        matrix.load(entry.matrices[chunk.matrix()], warp.lane);
        const unsigned later = number + stage.chunksPerMatrix;
        if (later < warp.endChunk) entry.prefetch(stage.chunk(later), warp);
    };
    loadMatrix(current, warp.firstChunk);
    const LaneOffsets offsets = stage.offsetsOf<T>(warp.lane);
    __syncthreads();
    if (warp.firstChunk == warp.endChunk) return;

    constexpr bool isSingle = std::is_same_v<T, float>;
    const auto store = [&](ChunkFragment<double> product) {
        // Without phases, it is enough that the encoder has dropped the matrix's rounding error.
        if constexpr (isSingle && !std::is_same_v<Phases, NoPhases>) {
            QUEST_UNROLL
            for (int k = 0; k < chunkLength; k++) {
                product.x[k] = dropRoundingError(product.x[k]);
                product.y[k] = dropRoundingError(product.y[k]);
            }
        }
        product.as<T>().store(tile, current, offsets);
    };

    // A chunk of floats is also converted, and given its phases, while the tensor cores work on the one before. That
    // saves a tenth of the time, but would cost doubles 2%.
    const auto productOf = [&](const ChunkFragment<double>& chunk, unsigned number) {
        return isSingle ? matrix * chunk : matrix * withPhases(chunk, number);
    };
    ChunkFragment<T> loaded;
    loaded.load(tile, current, offsets);
    ChunkFragment<double> chunk =
        isSingle ? withPhases(loaded.template as<double>(), warp.firstChunk) : loaded.template as<double>();
    QUEST_KEEP_LOOP
    for (unsigned number = warp.firstChunk + 1; number < warp.endChunk; number++) {
        const ChunkWord upcoming = stage.chunkAfter(current, number);
        loaded.load(tile, upcoming, offsets);
        const ChunkFragment<double> product = productOf(chunk, number - 1);
        if constexpr (isSingle) chunk = withPhases(loaded.template as<double>(), number);
        store(product);
        if (upcoming.matrix() != current.matrix()) loadMatrix(upcoming, number);
        current = upcoming;
        if constexpr (!isSingle) chunk = loaded;
    }
    store(productOf(chunk, warp.endChunk - 1));
}

template <typename T, int MaxThreads>
__global__ __launch_bounds__(MaxThreads, 1) void tensorPass(Amplitude<T>* amps,
                                                            const TensorMatrix* __restrict__ matrices,
                                                            const PhaseRow* __restrict__ phaseRows,
                                                            const __grid_constant__ TileProgram<TensorStage> program) {
    Amplitude<T>* const tile = sharedTile<T>();
    const TileLayout& layout = program.layout;
    const WarpRange warp = rangeOfThisWarp(layout);
    for (Index visit = blockIdx.x; visit < layout.numTiles; visit += gridDim.x) {
        const Index number = layout.numberOf(visit);
        const Mask first = layout.firstIndex(number);
        startLoadingTile(tile, amps + first, layout);
        StageEntry upcoming(program.stages[0], matrices, first, warp);
        finishCopiesToShared();
        QUEST_KEEP_LOOP
        for (int k = 0; k < program.numStages; k++) {
            const StageEntry entry = upcoming;
            if (k + 1 < program.numStages) upcoming = StageEntry(program.stages[k + 1], matrices, first, warp);
            const TensorStage& stage = program.stages[k];
            if (stage.phases.firstRow == PhaseTables::none) {
                runStage(tile, stage, entry, NoPhases{}, warp);
            } else {
                prefetchPhases(stage.phases, phaseRows, number, numChunksIn(layout), warp);
                runStage(tile, stage, entry,
                         PhaseFragment(stage.phases, phaseRows, number, numChunksIn(layout), warp.lane), warp);
            }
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
                      const TensorMatrix* matrices, const PhaseRow* phaseRows) {
    const Grid grid = gridOfBlocks(program.layout.numTiles, sizeof(Amplitude<T>) << program.layout.numBits);
    stream.launchEither(info, work, tensorPass<T, maxHighRegisterBlockSize>, tensorPass<T, maxBlockSize>, grid, amps,
                        matrices, phaseRows, program);
}

template void launchTensorPass(Stream&, const Work&, Amplitude<float>*, const TileProgram<TensorStage>&,
                               const TensorMatrix*, const PhaseRow*);
template void launchTensorPass(Stream&, const Work&, Amplitude<double>*, const TileProgram<TensorStage>&,
                               const TensorMatrix*, const PhaseRow*);

}  // namespace quest::gpu
