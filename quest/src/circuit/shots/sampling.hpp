/** @file
 * Draws the terminal measurements of a group of shots from their common final state.
 */
#pragma once

#include "circuit/shots/counts.hpp"
#include "circuit/shots/walker.hpp"

namespace quest::circuit {

/// Adds `numShots` results to `counts`. The state is unchanged.
void sampleBits(Register& state, std::span<const OutputBit> bits, Index numShots, RandomStream& random, Counts& counts);

}  // namespace quest::circuit
