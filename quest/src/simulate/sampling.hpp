/** @file
 * Draws the terminal measurements and readout errors of a whole group of shots at once.
 */
#pragma once

#include <span>
#include <vector>

#include "simulate/counts.hpp"
#include "simulate/trajectory.hpp"

namespace quest::circuit {

/// Turns final states into results with given bits. The results are not merged. Threads may share a sampler.
class BitSampler {
public:
    /// From this number on, a group's shots may be divided between the outcomes, and not drawn one by one.
    static constexpr Index manyShots = 1 << 22;

    /// The results have the bit registers of `model`.
    BitSampler(std::span<const OutputBit> bits, const Counts& model);

    [[nodiscard]] bool readsState() const { return !places_.empty(); }

    /// The bits at the positions in `inverted` are inverted before any readout error. The state is unchanged.
    Counts draw(Register& state, Index numShots, RandomStream& random, std::span<const Index> inverted = {}) const;

    /// The same, from the basis states that state::sample would draw with the stream's next number as its key.
    Counts count(std::span<const Index> basisStates, Index numShots, RandomStream& random,
                 std::span<const Index> inverted) const;

private:
    /// The readout error of one measurement, and the bits that record it.
    struct Misreading {
        FlipProbabilities flips;
        std::vector<Index> positions;
    };

    Counts report(const std::vector<OutcomeCount>& outcomes, RandomStream& random,
                  std::span<const Index> inverted) const;

    Counts model_;
    Counts::Key constants_;

    /// The qubits to sample, and the bits that record each. Their order makes ascending outcomes give ascending keys.
    std::vector<int> places_;
    std::vector<std::vector<Index>> positions_;
    std::vector<Misreading> misreadings_;
};

/// The results of `numShots` shots, not merged, with the bit registers of `model`. The state is unchanged.
Counts sampleBits(Register& state, const Outputs& outputs, Index numShots, RandomStream& random, const Counts& model);

}  // namespace quest::circuit
