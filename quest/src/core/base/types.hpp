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
enum class Precision : std::uint8_t { single, twice, extended };

/// The precision of `qreal`.
inline constexpr Precision nativePrecision = QUEST_FLOAT_PRECISION == 1   ? Precision::single
                                             : QUEST_FLOAT_PRECISION == 2 ? Precision::twice
                                                                          : Precision::extended;

constexpr std::size_t bytesPerAmplitude(Precision precision) {
    return 2 * (precision == Precision::single  ? sizeof(float)
                : precision == Precision::twice ? sizeof(double)
                                                : sizeof(long double));
}

enum class Device : std::uint8_t { cpu, gpu };

}  // namespace quest
