/** @file
 * The data that a program's instructions carry beside their qubits. It never changes, so programs share it.
 */
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/operations/sparse_paulis.hpp"

namespace quest::circuit {

struct Channel;

/// The widest matrix of a gate or a state that the builder takes. Memory runs out well before.
inline constexpr int maxMatrixQubits = 20;

/// A gate that is neither in the table nor defined by a body. Its operands are its targets, and then any selectors.
struct NativeGate {
    enum class Kind : std::uint8_t {
        matrix,         ///< `elements` is a row-major unitary.
        diagonal,       ///< `elements` is its diagonal.
        multiplexer,    ///< `elements` is one row-major unitary for each value of the selectors.
        pauliRotation,  ///< `paulis` has a letter for each target. It has one parameter.
        excitation,     ///< On 2 or 4 targets, as builder.h defines it. It has one parameter.
    };

    Kind kind = Kind::matrix;
    int numTargets = 0;
    int numSelectors = 0;
    std::vector<Complex> elements{};
    std::string paulis{};
};

struct Preparation {
    bool isDensityMatrix = false;
    std::vector<Complex> elements;  ///< Amplitudes, or a row-major matrix.
};

struct ReadoutError {
    int numBits = 0;
    std::vector<Real> probabilities;  ///< Of reporting r for the true value t, at (t << numBits) + r.
};

/// As SnapshotSpec in snapshots.h.
struct SnapshotRequest {
    enum class Kind : std::uint8_t { amplitudes, probabilities, densityMatrix, expectations };
    enum class Mode : std::uint8_t { mean, byOutcome, byShot };

    Kind kind = Kind::amplitudes;
    Mode mode = Mode::mean;
    std::vector<int> qubits{};
    bool hasIndices = false;
    std::vector<Index> indices{};
    std::vector<std::shared_ptr<const SparseSum>> observables{};
};

}  // namespace quest::circuit
