/** @file
 * Lowering finds the cheapest steps for an operation, from the structure of its matrix.
 *
 * Diagonals are deferred: the buffer is said to owe them. A scale that is factored out of a matrix is owed in the same
 * way.
 */
#pragma once

#include <optional>
#include <span>

#include "cpu/tile/step_writer.hpp"

namespace quest::cpu {

/// The diagonal operations that the buffer owes. They all commute, so each waits until a non-diagonal operation acts on
/// one of its bits. It is then folded into that matrix at no cost, or shares a step with as many others as one table
/// can hold.
class PendingDiagonals {
public:
    PendingDiagonals(StepWriter& writer, const TileGeometry& geometry);

    /// Defers an operation that has no non-diagonal qubits.
    void add(Operation diagonal);

    /// Whether rows may owe these further scales, without the buffer's values nearing overflow or underflow.
    [[nodiscard]] bool canOweScales(std::span<const Complex> scales) const;

    /// Multiplies an uncontrolled dense operation on the right by the diagonals that act only on its targets.
    void foldInto(Operation& dense);

    /// Multiplies an uncontrolled dense operation by the factor that all amplitudes owe.
    void foldFactorInto(Operation& dense);

    /// Writes the diagonals that act on any of `bits`.
    void flush(Mask bits);

    void flushAll();

private:
    /// Bounds on the magnitude of the common factor, and on the ratio of a row's scale to the first row's.
    struct Limits {
        Real minFactor, maxFactor, maxRatio;
    };

    Operation takeFactor();

    /// Writes the diagonal `seed` and those that gain from sharing its step, preferring those that act on `urgentBits`.
    void writeGroup(std::size_t seed, Mask urgentBits);

    StepWriter& writer_;
    int tableBitsLimit_;
    Limits limits_;
    Complex factor_ = 1;  ///< Owed by every amplitude.
    std::vector<Operation> terms_;
};

struct Factorisation {
    Rotations rotations;
    std::vector<Complex> scales;  ///< Owed by each row of the matrix: a product of one scale for each target.
};

/// Factorises a unitary on one or two bits into Givens rotations without their cosines, which need a quarter less
/// arithmetic. The missing cosines become a scale that each row owes.
///
/// `components` are the sets of rows that mix only among themselves. Returns nothing unless the columns are orthogonal,
/// and one of the row orders that it tries leaves scales that `pending` can owe.
std::optional<Factorisation> factorise(const Operation& dense, std::span<const Mask> components,
                                       const PendingDiagonals& pending, const TileGeometry& geometry);

/// Writes an operation whose non-diagonal qubits are all in the writer's block. It may leave diagonals pending.
void lower(const Operation& operation, StepWriter& writer, PendingDiagonals& pending);

}  // namespace quest::cpu
