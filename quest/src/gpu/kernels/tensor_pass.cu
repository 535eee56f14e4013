/** @file
 * The tile kernel whose stages are dense matrices on the tensor cores.
 */
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/tensor_product.cuh"
#include "gpu/kernels/tile_transfer.cuh"

namespace quest::gpu {

namespace {

/// A lane's share of a stage's leading phases, with the factors that are the same for all chunks multiplied out.
class PhaseShare {
public:
    __device__ __forceinline__ PhaseShare(const PhaseTables& tables, const PhaseRow* rows, Index tileNumber,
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

    __device__ __forceinline__ ChunkShare<double> operator()(ChunkShare<double> chunk, unsigned number) const {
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
    __device__ __forceinline__ ChunkShare<double> operator()(ChunkShare<double> chunk, unsigned /*number*/) const {
        return chunk;
    }
};

/// The chunks of every stage that belong to one warp.
struct WarpShare {
    unsigned lane, firstChunk, endChunk;
};

__device__ __forceinline__ WarpShare shareOfThisWarp(const TileLayout& layout) {
    // Reading it from one lane tells the compiler that the whole warp has the same value.
    const unsigned warp = readLane(threadIdx.x / warpWidth, 0);
    const unsigned numWarps = blockDim.x / warpWidth;
    const unsigned numChunks = numChunksIn(layout);
    return {threadIdx.x % warpWidth, (warp * numChunks + numWarps - 1) / numWarps,
            ((warp + 1) * numChunks + numWarps - 1) / numWarps};
}

/// Where a warp begins a stage. It is found a stage early, so that the matrix is in the cache when it is needed.
struct StageEntry {
    const TensorMatrix* matrices;
    ChunkWord chunk;

    __device__ __forceinline__ StageEntry(const TensorStage& stage, const TensorMatrix* allMatrices, Mask firstIndex,
                                          const WarpShare& warp)
        : matrices(allMatrices + stage.matrixForTile(firstIndex)), chunk(stage.chunk(warp.firstChunk)) {
        prefetch(chunk, warp);
    }

    __device__ __forceinline__ void prefetch(ChunkWord ofChunk, const WarpShare& warp) const {
        prefetchLine(reinterpret_cast<const char*>(matrices + ofChunk.matrix()) +
                     warp.lane * (sizeof(TensorMatrix) / warpWidth));
    }
};

/// The rows that this warp will need are fetched together, rather than each when it is missed.
__device__ __forceinline__ void prefetchPhases(const PhaseTables& tables, const PhaseRow* rows, Index tileNumber,
                                               unsigned numChunks, const WarpShare& warp) {
    // A row is two lines.
    const auto prefetch = [&](unsigned row) { prefetchLine(&rows[row].factors[warp.lane % 2 * (blockLength / 2)]); };
    const unsigned pair = warp.lane / 2;
    prefetch(tables.rowOfColumn(pair % (1U << numColumnBits)));
    if (warp.firstChunk + pair < warp.endChunk) prefetch(tables.rowOfChunk(warp.firstChunk + pair));
    tables.forEachRowOfTile(tileNumber, numChunks, prefetch);
}

/// Begins with a barrier, after starting to fetch its matrix. Each chunk is loaded while the one before is multiplied.
template <typename T, typename Phases>
__device__ __forceinline__ void runStage(Amplitude<T>* amps, const TensorStage& stage, const StageEntry& entry,
                                         const Phases& withPhases, const WarpShare& warp) {
    char* const tile = reinterpret_cast<char*>(amps);
    ChunkWord current = entry.chunk;
    MatrixShare matrix;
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
    const auto store = [&](ChunkShare<double> product) {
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
    const auto productOf = [&](const ChunkShare<double>& chunk, unsigned number) {
        return isSingle ? matrix * chunk : matrix * withPhases(chunk, number);
    };
    ChunkShare<T> loaded;
    loaded.load(tile, current, offsets);
    ChunkShare<double> chunk =
        isSingle ? withPhases(loaded.template as<double>(), warp.firstChunk) : loaded.template as<double>();
    QUEST_KEEP_LOOP
    for (unsigned number = warp.firstChunk + 1; number < warp.endChunk; number++) {
        const ChunkWord upcoming = stage.chunkAfter(current, number);
        loaded.load(tile, upcoming, offsets);
        const ChunkShare<double> product = productOf(chunk, number - 1);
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
    const WarpShare warp = shareOfThisWarp(layout);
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
                         PhaseShare(stage.phases, phaseRows, number, numChunksIn(layout), warp.lane), warp);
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
    stream.launchEither(info, work, tensorPass<T, roomyBlockSize>, tensorPass<T, maxBlockSize>, grid, amps, matrices,
                        phaseRows, program);
}

template void launchTensorPass(Stream&, const Work&, Amplitude<float>*, const TileProgram<TensorStage>&,
                               const TensorMatrix*, const PhaseRow*);
template void launchTensorPass(Stream&, const Work&, Amplitude<double>*, const TileProgram<TensorStage>&,
                               const TensorMatrix*, const PhaseRow*);

}  // namespace quest::gpu
