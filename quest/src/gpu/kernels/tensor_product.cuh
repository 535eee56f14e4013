/** @file
 * A warp's product of a complex 16x16 matrix and a chunk, on the tensor cores.
 *
 * The product is computed in double precision even when the amplitudes are floats, which are then rounded to nearest
 * once a stage. The cores' TF32 instructions are a little faster, but they round every sum toward zero, so the state
 * would lose norm with each stage.
 */
#pragma once

#include "gpu/program/tensor_stage.hpp"
#include "gpu/runtime/platform.hpp"

namespace quest::gpu {

using fragment::chunkLength;
using fragment::matrixLength;

/// A lane's share of a chunk x + iy.
template <typename T>
struct ChunkShare {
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
    [[nodiscard]] __device__ __forceinline__ ChunkShare<U> as() const {
        ChunkShare<U> converted;
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) {
            converted.x[k] = static_cast<U>(x[k]);
            converted.y[k] = static_cast<U>(y[k]);
        }
        return converted;
    }
};

/// A lane's share of a matrix a + ib, arranged so that three real products make the complex one:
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

    __device__ __forceinline__ ChunkShare<double> operator*(const ChunkShare<double>& chunk) const {
        double sum[chunkLength];
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) sum[k] = chunk.x[k] + chunk.y[k];
        double shared[chunkLength];
        ChunkShare<double> product;
        tensorMultiplyAdd(shared, real_, sum, {0, 0, 0, 0});
        tensorMultiplyAdd(product.x, negatedSum_, chunk.y, shared);
        tensorMultiplyAdd(product.y, difference_, chunk.x, shared);
        return product;
    }

private:
    double real_[matrixLength], negatedSum_[matrixLength], difference_[matrixLength];
};

}  // namespace quest::gpu
