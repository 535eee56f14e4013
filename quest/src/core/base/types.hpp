/** @file
 * The scalar types that every layer shares. Device code includes this, so it is C++17.
 */
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "quest/include/config.h"

#if defined(__CUDACC__) || defined(__HIP__)
#define QUEST_HOST_DEVICE __host__ __device__ inline __attribute__((always_inline))
#else
#define QUEST_HOST_DEVICE inline
#endif

namespace quest {

/// An amplitude's index, or a count of amplitudes.
using Index = std::int64_t;

/// A set of qubits or index bits: member k is bit k.
using Mask = std::uint64_t;

/// The host's arithmetic for matrices and reductions: at least double, whatever a register stores.
using Real = std::conditional_t<QUEST_FLOAT_PRECISION == 4, long double, double>;
using Complex = std::complex<Real>;

/// The type of a register's amplitudes. `extended` exists only on the CPU, in a long double build.
enum class Precision : std::uint8_t { fp32, fp64, extended };

/// The precision of `qreal`.
inline constexpr Precision nativePrecision = QUEST_FLOAT_PRECISION == 1   ? Precision::fp32
                                             : QUEST_FLOAT_PRECISION == 2 ? Precision::fp64
                                                                          : Precision::extended;

/// The types `qreal` and `qcomp`.
using NativeReal = std::conditional_t<nativePrecision == Precision::fp32, float, Real>;
using NativeComplex = std::complex<NativeReal>;

constexpr std::size_t bytesPerAmplitude(Precision precision) {
    return 2 * (precision == Precision::fp32   ? sizeof(float)
                : precision == Precision::fp64 ? sizeof(double)
                                               : sizeof(long double));
}

enum class Device : std::uint8_t { cpu, gpu };

/// One rank's share of a state, on one device.
struct StoreSpec {
    int numBits = 0;  ///< The store holds 2^numBits amplitudes.
    Precision precision = nativePrecision;
    Device device = Device::cpu;
    bool isMultithreaded = false;

    /// A distributed state has this many more index bits, and the store holds its amplitudes from `firstIndex` on.
    int numRankBits = 0;
    Index firstIndex = 0;
};

}  // namespace quest
