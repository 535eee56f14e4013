/** @file
 * Random draws for a whole group of shots at once: their branches at a fork, and their terminal measurements.
 */
#pragma once

#include <span>
#include <vector>

#include "core/backend/state_kernels.hpp"
#include "core/base/philox.hpp"
#include "simulate/counts.hpp"
#include "simulate/trajectory.hpp"

namespace quest::circuit {

/// How many of `count` uniform numbers are below `probability`, in time that grows with log(count).
///
/// Unlike std::binomial_distribution, it gives the same answer on every platform, and a change of the probability
/// within rounding almost never changes it. A seed thus gives the same counts on every device.
Index drawBinomial(Index count, double probability, RandomStream& random);

/// The outcomes that occur in `count` draws, ascending. Weights are divided by their total, and a negative one counts
/// as zero. Throws InputError if the total is zero or not finite.
std::vector<OutcomeCount> drawMultinomial(Index count, std::span<const Real> weights, RandomStream& random);

/// Adds `numShots` results to `counts`. The state is unchanged.
void sampleBits(Register& state, std::span<const OutputBit> bits, Index numShots, RandomStream& random, Counts& counts);

}  // namespace quest::circuit
