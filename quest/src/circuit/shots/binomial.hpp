/** @file
 * Divides a group of shots between two outcomes without visiting each shot.
 */
#pragma once

#include "core/random/philox.hpp"

namespace quest::circuit {

/// How many of `count` uniform numbers are below `probability`, in time that grows with log(count).
///
/// Unlike std::binomial_distribution, it gives the same answer on every platform, and a change of the probability
/// within rounding almost never changes it. A seed thus gives the same counts on every device.
Index drawBinomial(Index count, double probability, RandomStream& random);

}  // namespace quest::circuit
