/** @file
 * Finds the cheapest steps for an operation, from the structure of its matrix.
 */
#pragma once

#include <optional>
#include <span>

#include "cpu/tile/step_writer.hpp"

namespace quest::cpu {

class PendingDiagonals {
public:
    PendingDiagonals(StepWriter& writer, const TileGeometry& geometry);

    /// Takes any operation that moves nothing.
    void add(Operation diagonal);

    /// Whether rows may owe these further scales, without the buffer's values nearing overflow or underflow.
    [[nodiscard]] bool canOweScales(std::span<const Complex> scales) const;

    /// Multiplies an uncontrolled dense operation on the right by the diagonals that read only its targets.
    void foldInto(Operation& dense);

    /// Multiplies an uncontrolled dense operation by the factor that all amplitudes owe.
    void foldFactorInto(Operation& dense);

    /// Writes the diagonals that read any of `bits`.
    void flush(Mask bits);

    void flushAll();

private:
    /// On the magnitudes of the factor, and of a row's scale beside it.
    struct Limits {
        Real minFactor, maxFactor, maxRatio;
    };

    Operation takeFactor();

    /// Writes one diagonal and those that gain from joining it, which are chosen first among the readers of
    /// `urgentBits`.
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

/// `components` are the sets of the matrix's rows that mix only among themselves. Gives nothing unless the columns are
/// orthogonal, and one of the orders of the rows that it tries leaves scales that `pending` can owe.
std::optional<Factorisation> factorise(const Operation& dense, std::span<const Mask> components,
                                       const PendingDiagonals& pending, const TileGeometry& geometry);

/// The bits that the operation moves are all in the writer's block. It may leave diagonals pending.
void lower(const Operation& operation, StepWriter& writer, PendingDiagonals& pending);

}  // namespace quest::cpu
