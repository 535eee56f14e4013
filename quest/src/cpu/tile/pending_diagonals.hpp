/** @file
 * The diagonal operations that the buffer still owes. They all commute, so each waits until one of its bits is moved.
 * It then joins that matrix for nothing, or shares a sweep with as many others as one table can hold.
 */
#pragma once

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

}  // namespace quest::cpu
