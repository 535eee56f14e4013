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
using fragment::Shape;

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
template <bool IsNarrow, bool IsReal>
class MatrixFragment {
public:
    __device__ __forceinline__ void load(const MatrixStrip* strips, unsigned lane) {
        QUEST_UNROLL
        for (int k = 0; k < Shape{IsNarrow, IsReal}.numStrips(); k++) {
            const Amplitude<double> pair = strips[k].ofLane[lane];
            if constexpr (IsReal) {
                real_[2 * k] = pair.re;
                real_[2 * k + 1] = pair.im;
            } else {
                real_[k] = pair.re;
                negatedSum_[k] = -pair.re - pair.im;
                difference_[k] = pair.im - pair.re;
            }
        }
    }

    __device__ __forceinline__ ChunkFragment<double> operator*(const ChunkFragment<double>& chunk) const {
        ChunkFragment<double> product;
        if constexpr (IsReal) {
            multiplyAdd(product.x, real_, chunk.x, {0, 0, 0, 0});
            multiplyAdd(product.y, real_, chunk.y, {0, 0, 0, 0});
        } else {
            Part sum;
            QUEST_UNROLL
            for (int k = 0; k < chunkLength; k++) sum[k] = chunk.x[k] + chunk.y[k];
            Part shared;
            multiplyAdd(shared, real_, sum, {0, 0, 0, 0});
            multiplyAdd(product.x, negatedSum_, chunk.y, shared);
            multiplyAdd(product.y, difference_, chunk.x, shared);
        }
        return product;
    }

private:
    using Part = double[chunkLength];
    using Elements = double[Shape{IsNarrow, IsReal}.matrixLength()];

    __device__ __forceinline__ static void multiplyAdd(Part& result, const Elements& matrix, const Part& part,
                                                       const Part& added) {
        if constexpr (IsNarrow)
            tensorMultiplyAdd(result, part, matrix, added);
        else
            tensorMultiplyAdd(result, matrix, part, added);
    }

    Elements real_, negatedSum_, difference_;
};

/// The chunks of every stage that belong to one warp.
struct WarpRange {
    unsigned lane, firstChunk, endChunk;
};

__device__ __forceinline__ WarpRange rangeOfThisWarp(const TileLayout& layout) {
    // Reading it from one lane tells the compiler that the whole warp has the same value.
    const unsigned thread = threadNumber();
    const unsigned warp = readLane(thread / warpWidth, 0);
    const unsigned numWarps = blockDim.x / warpWidth;
    const unsigned numPairs = numChunksIn(layout) / 2;
    return {thread % warpWidth, 2 * ((warp * numPairs + numWarps - 1) / numWarps),
            2 * (((warp + 1) * numPairs + numWarps - 1) / numWarps)};
}

/// A lane's part of a stage's leading phases, with the factors that are the same for all its chunks multiplied out.
class PhaseFragment {
public:
    __device__ __forceinline__ PhaseFragment(const PhaseTables& tables, const PhaseRow* rows, unsigned share,
                                             unsigned numChunks, const WarpRange& warp)
        : tables_(tables),
          rows_(rows),
          lane_(warp.lane),
          dependsOnChunk_(tables.rowOfChunk(warp.firstChunk) < tables.rowOfChunk(warp.endChunk - 1)) {
        // Each lane finds the factor for one row, and the lanes then take the rows that they need.
        const auto factorIn = [&](unsigned row) { return rows[row].factors[lane_ % blockLength]; };
        Amplitude<double> ofRow =
            dependsOnChunk_ ? Amplitude<double>{1, 0} : factorIn(tables.rowOfChunk(warp.endChunk - 1));
        tables.forEachRowOfShare(share, numChunks, [&](unsigned row) { ofRow = ofRow * factorIn(row); });
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) {
            const auto [row, column] = Shape{}.ofInput(lane_, k);
            common_[k] = rows[tables.rowOfColumn(column)].factors[row] *
                         Amplitude<double>{readLane(ofRow.re, row), readLane(ofRow.im, row)};
        }
    }

    __device__ __forceinline__ ChunkFragment<double> operator()(ChunkFragment<double> chunk, unsigned number) const {
        const auto multiply = [&](const auto& factorOf) {
            QUEST_UNROLL
            for (int k = 0; k < chunkLength; k++) {
                const Amplitude<double> product = factorOf(k) * Amplitude<double>{chunk.x[k], chunk.y[k]};
                chunk.x[k] = product.re;
                chunk.y[k] = product.im;
            }
        };
        multiply([&](int k) { return common_[k]; });
        if (dependsOnChunk_)
            multiply([&](int k) { return rows_[tables_.rowOfChunk(number)].factors[Shape{}.ofInput(lane_, k).row]; });
        return chunk;
    }

private:
    PhaseTables tables_;
    const PhaseRow* rows_;
    unsigned lane_;
    bool dependsOnChunk_;
    Amplitude<double> common_[chunkLength];
};

struct NoPhases {
    __device__ __forceinline__ ChunkFragment<double> operator()(ChunkFragment<double> chunk,
                                                                unsigned /*number*/) const {
        return chunk;
    }
};

__device__ __forceinline__ void prefetchMatrix(const TensorStage& stage, const MatrixStrip* strips, ChunkWord chunk,
                                               unsigned lane) {
    // Spare lanes repeat a line. A branch here would make the compiler doubt that the warp stays together.
    const unsigned offset = lane * bytesPerLine & (stage.numStrips * unsigned{sizeof(MatrixStrip)} - 1);
    prefetchLine(reinterpret_cast<const char*>(strips + stage.stripOf(chunk)) + offset);
}

/// Prefetches all the rows of phases that this warp will need, so that their cache misses overlap.
__device__ __forceinline__ void prefetchPhases(const PhaseTables& tables, const PhaseRow* rows, unsigned share,
                                               unsigned numChunks, const WarpRange& warp) {
    // A row takes two cache lines.
    const auto prefetch = [&](unsigned row) { prefetchLine(&rows[row].factors[warp.lane % 2 * (blockLength / 2)]); };
    const unsigned pair = warp.lane / 2;
    prefetch(tables.rowOfColumn(pair % PhaseTables::numColumns));
    if (warp.firstChunk + pair < warp.endChunk) prefetch(tables.rowOfChunk(warp.firstChunk + pair));
    tables.forEachRowOfShare(share, numChunks, prefetch);
}

/// The barrier that ends the previous stage is here, so that the matrix loads while other warps finish.
template <bool IsNarrow, bool IsReal, typename T, typename Phases = NoPhases>
__device__ __forceinline__ void runStage(Amplitude<T>* amps, const TensorStage& stage, const MatrixStrip* strips,
                                         ChunkWord even, const WarpRange& warp, Phases withPhases = {}) {
    char* const tile = reinterpret_cast<char*>(amps);
    MatrixFragment<IsNarrow, IsReal> matrix;
    const auto loadMatrix = [&](ChunkWord chunk, unsigned number) {
        matrix.load(strips + stage.stripOf(chunk), warp.lane);
        const unsigned change = (number | (stage.chunksPerMatrix - 1)) + 1;
        if (change < warp.endChunk) prefetchMatrix(stage, strips, stage.chunkAfter(chunk, change), warp.lane);
    };
    loadMatrix(even, warp.firstChunk);
    const LaneOffsets offsets = stage.offsetsOf<T>(warp.lane);
    __syncthreads();
    if (warp.firstChunk == warp.endChunk) return;

    const auto productOf = [&](const ChunkFragment<T>& chunk, unsigned number) {
        ChunkFragment<double> product = matrix * withPhases(chunk.template as<double>(), number);
        // Without phases, it is enough that the encoder has dropped the matrix's rounding error.
        if constexpr (std::is_same_v<T, float> && !std::is_same_v<Phases, NoPhases>) {
            QUEST_UNROLL
            for (int k = 0; k < chunkLength; k++) {
                product.x[k] = dropRoundingError(product.x[k]);
                product.y[k] = dropRoundingError(product.y[k]);
            }
        }
        return product.as<T>();
    };
    QUEST_KEEP_LOOP
    for (unsigned number = warp.firstChunk;;) {
        const ChunkWord odd = stage.chunkAfter(even, 1);
        ChunkFragment<T> first;
        ChunkFragment<T> second;
        first.load(tile, even, offsets);
        second.load(tile, odd, offsets);
        // After the last pair it is not used, but its carry must still be in range.
        const ChunkWord upcoming = stage.chunkAfter(odd, (number + 2) | (1U << (TensorStage::maxChunkNumberBits - 1)));
        const ChunkFragment<T> firstProduct = productOf(first, number);
        const ChunkFragment<T> secondProduct = productOf(second, number + 1);
        firstProduct.store(tile, even, offsets);
        secondProduct.store(tile, odd, offsets);
        number += 2;
        if (number == warp.endChunk) return;
        even = upcoming;
        if ((number & (stage.chunksPerMatrix - 1)) == 0) loadMatrix(even, number);
    }
}

template <typename T, int MaxThreads>
__global__ __launch_bounds__(MaxThreads, 1) void tensorPass(Amplitude<T>* amps, const MatrixStrip* __restrict__ strips,
                                                            const PhaseRow* __restrict__ phaseRows,
                                                            const __grid_constant__ TileProgram<TensorStage> program) {
    Amplitude<T>* const tile = sharedTile<T>();
    const TileLayout& layout = program.layout;
    for (Index visit = blockIdx.x; visit < layout.numVisits(); visit += gridDim.x) {
        const auto share = static_cast<unsigned>(layout.shareAt(visit));
        startLoadingShare(tile, amps, share, layout);
        const WarpRange warp = rangeOfThisWarp(layout);

        // While the share loads, the warp finds its first chunk in each stage. Lane k keeps that of stage k.
        static_assert(TileProgram<TensorStage>::maxStages <= warpWidth);
        unsigned firstChunks = 0;
        QUEST_KEEP_LOOP
        for (int k = 0; k < program.numStages; k++) {
            const ChunkWord chunk = program.stages[k].chunk(share, warp.firstChunk);
            if (warp.lane == static_cast<unsigned>(k)) firstChunks = chunk.word;
        }
        // A stage's operands are prefetched one stage early.
        const auto prefetch = [&](int k) {
            if (k == program.numStages) return;
            const TensorStage& stage = program.stages[k];
            prefetchMatrix(stage, strips, {readLane(firstChunks, k)}, warp.lane);
            if (stage.phases.firstRow != PhaseTables::none)
                prefetchPhases(stage.phases, phaseRows, share, numChunksIn(layout), warp);
        };
        prefetch(0);
        finishShare(tile, amps, share, program, [&](int k) {
            const TensorStage& stage = program.stages[k];
            const ChunkWord first{readLane(firstChunks, k)};
            prefetch(k + 1);
            if (stage.phases.firstRow != PhaseTables::none)
                runStage<false, false>(tile, stage, strips, first, warp,
                                       PhaseFragment(stage.phases, phaseRows, share, numChunksIn(layout), warp));
            else if (stage.shape.isNarrow && stage.shape.isReal)
                runStage<true, true>(tile, stage, strips, first, warp);
            else if (stage.shape.isNarrow)
                runStage<true, false>(tile, stage, strips, first, warp);
            else if (stage.shape.isReal)
                runStage<false, true>(tile, stage, strips, first, warp);
            else
                runStage<false, false>(tile, stage, strips, first, warp);
        });
    }
}

constexpr KernelInfo info{"quest::tensorPass"};

}  // namespace

template <typename T>
void launchTensorPass(Stream& stream, const Work& work, Amplitude<T>* amps, const TileProgram<TensorStage>& program,
                      const MatrixStrip* strips, const PhaseRow* phaseRows) {
    stream.launchEither(info, work, tensorPass<T, maxHighRegisterBlockSize>, tensorPass<T, maxBlockSize>,
                        gridFor<T>(program.layout), amps, strips, phaseRows, program);
}

template void launchTensorPass(Stream&, const Work&, Amplitude<float>*, const TileProgram<TensorStage>&,
                               const MatrixStrip*, const PhaseRow*);
template void launchTensorPass(Stream&, const Work&, Amplitude<double>*, const TileProgram<TensorStage>&,
                               const MatrixStrip*, const PhaseRow*);

}  // namespace quest::gpu
