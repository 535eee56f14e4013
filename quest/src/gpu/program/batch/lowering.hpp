/** @file
 * Lowers a batch's gates and forks to butterflies on addresses, and fuses those that follow one another on the same
 * pairs.
 */
#pragma once

#include <optional>

#include "gpu/program/basis.hpp"
#include "gpu/program/batch/program.hpp"

namespace quest::gpu::batch {

/// Holds at the addresses whose indices have an odd number of ones among these qubits.
inline Predicate whereOdd(const Frame<Address>& frame, Mask qubits) {
    return frame.parityOf(qubits) | (frame.isOddAtZero(qubits) ? always : 0);
}

/// The predicate on coordinates that is the same as this one on vectors.
inline Predicate onCoordinates(const Basis& basis, Predicate predicate) {
    return basis.onCoordinates(predicate) | (predicate & always);
}

struct LoweredButterfly {
    Form form = Form::matrix;
    Address flip = 0;  ///< The XOR of a pair's addresses, or 0 if the butterfly is diagonal.

    /// As the form says. That of a matrix holds at second amplitudes, or is 0 if reversing the matrix changes nothing.
    Predicate selector = 0;
    std::vector<Predicate> controls{};

    /// Segments are divided by the forks that usually read the state, and no butterfly is moved out of its own.
    int segment = 0;

    std::vector<Factor> factors{};

    /// Holds if neither changes a predicate of the other.
    [[nodiscard]] bool commutesWith(const LoweredButterfly& other) const;
};

struct Lowered {
    int numQubits = 0;        ///< With idle ones, so that there are at least minTileBits.
    Frame<Address> frame{0};  ///< After the last gate.
    std::vector<LoweredButterfly> butterflies{};
    std::vector<PairMatrix> matrices{};

    // As in Program, but not yet in the coordinates of a member's memory.
    std::vector<DecisionStep> decisions{};
    std::vector<ReadString> strings{};
    std::vector<double> numbers{};
};

/// The lanes that shared memory serves together then belong to one member.
inline constexpr int minTileBits = 6;

// Each returns nothing if the program would be too large.
std::optional<Lowered> lower(const BatchCircuit& circuit, bool keepsGlobalPhase);
std::optional<Lowered> lower(const ShotCircuit& circuit);

/// The string's elements, in the row of each address.
ReadString elementsOf(PauliMasks string, const Frame<Address>& frame);

}  // namespace quest::gpu::batch
