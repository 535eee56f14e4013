/** @file
 * The arithmetic of channels on registers. Operand k of a channel is the register's qubit places[k], or -1 for a qubit
 * at |0> that the channel cannot flip.
 */
#pragma once

#include "circuit/channel.hpp"
#include "core/state/register.hpp"

namespace quest::circuit {

/// The channel as operations on the vector of a density matrix of `numQubits`, unless it is too wide for that.
std::optional<std::vector<Operation>> superoperatorsOf(const Channel& channel, std::span<const int> places,
                                                       int numQubits);

/// Applies the whole channel. While it runs, it holds Channel::numScratchCopies() more registers.
void applyToDensityMatrix(Register& density, const Channel& channel, std::span<const int> places);

/// The squared norm that each operator of a Kraus channel would leave in a state vector.
void weighKrausOperators(Register& pure, const Channel& channel, std::span<const int> places,
                         std::vector<Real>& weights);

}  // namespace quest::circuit
