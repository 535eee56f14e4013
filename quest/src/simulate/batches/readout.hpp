/** @file
 * Turns a runner's samples into the counts that a run of one set would give for the same seed.
 */
#pragma once

#include "simulate/sampling.hpp"

namespace quest::circuit {

class Readout {
public:
    /// Whether the program's results are only bits that measurements in the Z basis give.
    static bool suits(const Program& program);

    /// The program must also have a recording with no obstacle, and must outlive this object.
    Readout(const BoundProgram& bound, std::span<const int> places, bool recordsShots);

    /// The key with which the samples must be drawn.
    static std::uint64_t keyOf(std::uint64_t seed);

    [[nodiscard]] Counts countsOf(std::span<const Index> samples, std::uint64_t seed) const;

private:
    const Program* program_;
    Counts model_;
    BitSampler sampler_;
    bool recordsShots_;
};

}  // namespace quest::circuit
