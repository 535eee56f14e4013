/** @file
 * Draws shots from a register without changing its state.
 */
#pragma once

#include <span>
#include <vector>

#include "core/registers/register.hpp"
#include "core/state/operands.hpp"

namespace quest::state {

/// The outcomes that occurred, ascending. Bit k of an outcome is the value of qubits[k].
///
/// Weights are divided by their total, and a negative weight counts as zero; InputError is thrown if the total is zero
/// or not finite. Shot s depends only on `key`, s and the state, so every device and thread count agrees, bar ties
/// within rounding. Memory grows with the number of distinct outcomes, and not of shots.
std::vector<OutcomeCount> sample(Register& source, std::span<const int> qubits, Index numShots, std::uint64_t key);

}  // namespace quest::state
