/** @file
 * A warp's product of a complex 16x16 matrix and a chunk, on the tensor cores.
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
};

/// A lane's share of a real operand, in the form that the tensor cores take.
template <typename T, int Length>
struct Operand {
    T values[Length];

    __device__ __forceinline__ void set(int k, T value) { values[k] = value; }
};

/// TF32 has half the digits of a float, so a float is the sum of two.
template <int Length>
struct Operand<float, Length> {
    float high[Length], low[Length];

    __device__ __forceinline__ void set(int k, float value) {
        constexpr unsigned lastKeptBit = 1U << 13;
        high[k] = __uint_as_float((__float_as_uint(value) + lastKeptBit / 2) & ~(lastKeptBit - 1));
        low[k] = value - high[k];
    }
};

/// d = a * b + c.
__device__ __forceinline__ void addProduct(double (&d)[chunkLength], const Operand<double, matrixLength>& a,
                                           const Operand<double, chunkLength>& b, const double (&c)[chunkLength]) {
    tensorMultiplyAdd(d, a.values, b.values, c);
}

/// The cores truncate their sums, so the small terms come first, and c is added outside them.
__device__ __forceinline__ void addProduct(float (&d)[chunkLength], const Operand<float, matrixLength>& a,
                                           const Operand<float, chunkLength>& b, const float (&c)[chunkLength]) {
    tensorMultiplyAdd(d, a.low, b.high, {0, 0, 0, 0});
    tensorMultiplyAdd(d, a.high, b.low, d);
    tensorMultiplyAdd(d, a.high, b.high, d);
    QUEST_UNROLL
    for (int k = 0; k < chunkLength; k++) d[k] += c[k];
}

/// A lane's share of a matrix a + ib, arranged so that three real products make the complex one:
/// with s = a(x + y), the product with x + iy is (s - (a + b)y) + i(s + (b - a)x).
template <typename T>
class MatrixShare {
public:
    __device__ __forceinline__ void load(const TensorMatrix<T>& matrix, unsigned lane) {
        QUEST_UNROLL
        for (int k = 0; k < matrixLength; k++) {
            const Amplitude<T> element = matrix.elements[k][lane];
            real_.set(k, element.re);
            negatedSum_.set(k, -element.re - element.im);
            difference_.set(k, element.im - element.re);
        }
    }

    __device__ __forceinline__ ChunkShare<T> operator*(const ChunkShare<T>& chunk) const {
        Operand<T, chunkLength> x, y, sum;
        QUEST_UNROLL
        for (int k = 0; k < chunkLength; k++) {
            x.set(k, chunk.x[k]);
            y.set(k, chunk.y[k]);
            sum.set(k, chunk.x[k] + chunk.y[k]);
        }
        // Adding negative zero changes nothing, so the compiler leaves it out.
        constexpr T nothing = std::is_same_v<T, float> ? -T{0} : T{0};
        T shared[chunkLength];
        ChunkShare<T> product;
        addProduct(shared, real_, sum, {nothing, nothing, nothing, nothing});
        addProduct(product.x, negatedSum_, y, shared);
        addProduct(product.y, difference_, x, shared);
        return product;
    }

private:
    Operand<T, matrixLength> real_, negatedSum_, difference_;
};

}  // namespace quest::gpu
