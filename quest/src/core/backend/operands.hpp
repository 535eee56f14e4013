/** @file
 * What the state kernels are given and give back. Device code includes this, so it is C++17.
 */
#pragma once

#include "core/base/bit_routes.hpp"
#include "core/operations/operation.hpp"

namespace quest {

/// The types `qreal` and `qcomp`.
using NativeReal = std::conditional_t<nativePrecision == Precision::single, float, Real>;
using NativeComplex = std::complex<NativeReal>;

struct PauliTerm {
    PauliMasks string;
    Complex weight{1};
};

/// How each element d of a diagonal is raised before use.
struct Power {
    Complex exponent{1};
    bool isReal = false;  ///< pow(Re d, Re exponent), in place of the principal complex power.

    [[nodiscard]] bool changesElements() const { return isReal || exponent != Complex{1}; }
};

struct OutcomeCount {
    Index outcome = 0;
    Index count = 0;
};

/// The indices in which the bits of `varying` take every value, and the rest spell `fixed`.
struct Domain {
    Mask varying = 0;
    Mask fixed = 0;

    /// The indices of `numBits` bits that `controls` admits.
    static Domain of(int numBits, Controls controls = {}) {
        return {lowBits(numBits) & ~controls.mask, controls.values};
    }

    [[nodiscard]] Index size() const { return powerOfTwo(countBits(varying)); }

    /// Member k, in ascending order, is insertZeros(k, gaps()) | fixed.
    [[nodiscard]] Mask gaps() const { return varying == 0 ? 0 : lowBits(highestBit(varying)) & ~varying; }
};

/// Consecutive members of a domain.
struct Stretch {
    Domain domain;
    Index first = 0;
    Index count = 0;
};

/// A column-major table whose entry (r, c) is the amplitude at index routes(start + r + c * columnStride).
struct Region {
    Index start = 0;
    Index numRows = 1;
    Index numColumns = 0;
    Index columnStride = 1;
    BitRoutes routes;

    [[nodiscard]] Index size() const { return numRows * numColumns; }
};

/// Where the weight of basis state i lies: |amps[i]|^2, or in a density matrix Re amps[diagonal(i) | offset].
struct Populations {
    int numQubits = 0;
    bool isDensityMatrix = false;
    BitRoutes diagonal;
    Mask offset = 0;
};

/// Amplitudes of the store's precision, on its device.
struct WeightedAmplitudes {
    Complex weight;
    const void* amps = nullptr;
};

/// 2^numBits elements of a user's diagonal. A copy is made if they are on another device or must be raised.
struct DiagonalPart {
    const NativeComplex* elements = nullptr;
    Device device = Device::cpu;
    int numBits = 0;
    Power power;
};

/// Amplitude j of the domain gains the factors d[plain(j)] and conj(d[conjugated(j)]). Empty routes add no factor.
/// The routes see the rank bits of j too.
struct DiagonalPlacement {
    Domain domain;
    BitRoutes plain;
    BitRoutes conjugated;
};

/// A user's row-major matrix, on the store's device. targets[k] is bit k of its row and column.
struct WideMatrix {
    const NativeComplex* elements = nullptr;
    std::vector<int> targets;
    Controls controls;
    bool isConjugated = false;
    bool isTransposed = false;
};

struct Shots {
    Index count = 0;
    std::uint64_t key = 0;
    BitRoutes outcomeOf;   ///< From a basis state to the outcome that it counts for.
    Index firstState = 0;  ///< The basis state that a rank's populations start at.
};

}  // namespace quest
