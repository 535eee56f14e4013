/** @file
 * The tile kernel whose stages are dense matrices on the tensor cores.
 */
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/tensor_product.cuh"
#include "gpu/kernels/tile_transfer.cuh"

namespace quest::gpu {

namespace {

/// A lane's share of a stage's leading phases, with the factors that are the same for all chunks multiplied out.
template <typename T>
class PhaseShare {
public:
    __device__ __forceinline__ PhaseShare(const PhaseTables& tables, const PhaseRow<T>* rows, Index tileNumber,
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

    __device__ __forceinline__ ChunkShare<T> operator()(ChunkShare<T> chunk, unsigned number) const {
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) {
            const Amplitude<T> product =
                common_[k] * Amplitude<T>{chunk.x[k], chunk.y[k]} * factorIn(ofChunks_[number], k);
            chunk.x[k] = product.re;
            chunk.y[k] = product.im;
        }
        return chunk;
    }

private:
    __device__ __forceinline__ Amplitude<T> factorIn(const PhaseRow<T>& row, int k) const {
        return row.factors[fragment::ofInput(lane_, k).row];
    }

    const PhaseRow<T>* ofChunks_;
    unsigned lane_;
    Amplitude<T> common_[chunkLength];
};

struct NoPhases {
    template <typename T>
    __device__ __forceinline__ ChunkShare<T> operator()(ChunkShare<T> chunk, unsigned /*number*/) const {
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
template <typename T>
struct StageEntry {
    const TensorMatrix<T>* matrices;
    ChunkWord chunk;

    __device__ __forceinline__ StageEntry(const TensorStage& stage, const TensorMatrix<T>* allMatrices, Mask firstIndex,
                                          const WarpShare& warp)
        : matrices(allMatrices + stage.matrixForTile(firstIndex)), chunk(stage.chunk(warp.firstChunk)) {
        prefetch(chunk, warp);
    }

    __device__ __forceinline__ void prefetch(ChunkWord ofChunk, const WarpShare& warp) const {
        prefetchLine(reinterpret_cast<const char*>(matrices + ofChunk.matrix()) +
                     warp.lane * (sizeof(TensorMatrix<T>) / warpWidth));
    }
};

/// The rows that this warp will need are fetched together, rather than each when it is missed.
template <typename T>
__device__ __forceinline__ void prefetchPhases(const PhaseTables& tables, const PhaseRow<T>* rows, Index tileNumber,
                                               unsigned numChunks, const WarpShare& warp) {
    // A row is at most two lines.
    const auto prefetch = [&](unsigned row) { prefetchLine(&rows[row].factors[warp.lane % 2 * (blockLength / 2)]); };
    const unsigned pair = warp.lane / 2;
    prefetch(tables.rowOfColumn(pair % (1U << numColumnBits)));
    if (warp.firstChunk + pair < warp.endChunk) prefetch(tables.rowOfChunk(warp.firstChunk + pair));
    tables.forEachRowOfTile(tileNumber, numChunks, prefetch);
}

/// Begins with a barrier, after starting to fetch its matrix. Each chunk is loaded while the one before is multiplied.
template <typename T, typename Phases>
__device__ __forceinline__ void runStage(Amplitude<T>* amps, const TensorStage& stage, const StageEntry<T>& entry,
                                         const Phases& withPhases, const WarpShare& warp) {
    char* const tile = reinterpret_cast<char*>(amps);
    ChunkWord current = entry.chunk;
    MatrixShare<T> matrix;
    const auto loadMatrix = [&](ChunkWord chunk, unsigned number) {
        matrix.load(entry.matrices[chunk.matrix()], warp.lane);
        const unsigned later = number + stage.chunksPerMatrix;
        if (later < warp.endChunk) entry.prefetch(stage.chunk(later), warp);
    };
    loadMatrix(current, warp.firstChunk);
    const LaneOffsets offsets = stage.offsetsOf<T>(warp.lane);
    __syncthreads();
    if (warp.firstChunk == warp.endChunk) return;

    ChunkShare<T> chunk;
    chunk.load(tile, current, offsets);
    QUEST_KEEP_LOOP
    for (unsigned number = warp.firstChunk + 1; number < warp.endChunk; number++) {
        const ChunkWord upcoming = stage.chunkAfter(current, number);
        ChunkShare<T> next;
        next.load(tile, upcoming, offsets);
        (matrix * withPhases(chunk, number - 1)).store(tile, current, offsets);
        if (upcoming.matrix() != current.matrix()) loadMatrix(upcoming, number);
        current = upcoming;
        chunk = next;
    }
    (matrix * withPhases(chunk, warp.endChunk - 1)).store(tile, current, offsets);
}

template <typename T, int MaxThreads>
__global__ __launch_bounds__(MaxThreads, 1) void tensorPass(Amplitude<T>* amps,
                                                            const TensorMatrix<T>* __restrict__ matrices,
                                                            const PhaseRow<T>* __restrict__ phaseRows,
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
                      const TensorMatrix<T>* matrices, const PhaseRow<T>* phaseRows) {
    const Grid grid = gridOfBlocks(program.layout.numTiles, sizeof(Amplitude<T>) << program.layout.numBits);
    stream.launchEither(info, work, tensorPass<T, roomyBlockSize>, tensorPass<T, maxBlockSize>, grid, amps, matrices,
                        phaseRows, program);
}

template void launchTensorPass(Stream&, const Work&, Amplitude<float>*, const TileProgram<TensorStage>&,
                               const TensorMatrix<float>*, const PhaseRow<float>*);
template void launchTensorPass(Stream&, const Work&, Amplitude<double>*, const TileProgram<TensorStage>&,
                               const TensorMatrix<double>*, const PhaseRow<double>*);

}  // namespace quest::gpu
