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

/// The outcome of one draw from weights that add up to about 1.
Index drawOne(std::span<const Real> weights, RandomStream& random);

/// The results of `numShots` shots, not merged, with the bit registers of `model`. The state is unchanged.
Counts sampleBits(Register& state, const Outputs& outputs, Index numShots, RandomStream& random, const Counts& model);

}  // namespace quest::circuit
