/** @file
 * Probabilities and shots, from the weights |psi_i|^2 or Re rho_ii. Nothing assumes a normalised state.
 *
 * Bit k of an outcome is the value of qubits[k].
 */
#pragma once

#include <span>
#include <vector>

#include "core/backend/state_kernels.hpp"
#include "core/state/register.hpp"

namespace quest::state {

/// The weight of the basis states that `outcome` admits. With no qubit in it, the total probability.
Real probabilityOf(Register& source, Controls outcome = {});
std::unique_ptr<PendingSum> startProbabilityOf(Register& source, Controls outcome = {});

/// The weight of each outcome of `qubits` among the basis states that `given` admits, which names other qubits.
std::vector<Real> probabilitiesGiven(Register& source, std::span<const int> qubits, Controls given);

/// Writes 2^qubits.size() values. U is float, double or long double.
template <typename U>
void probabilitiesOfAllOutcomes(Register& source, std::span<const int> qubits, U* probabilities);

struct LikelyOutcome {
    Index outcome = 0;
    Real probability = 0;
};

/// The first outcome whose cumulative probability exceeds `threshold`, or else the last that has any. It needs little
/// more than one read of the state, and no array of all the probabilities.
LikelyOutcome outcomeAtThreshold(Register& source, std::span<const int> qubits, Real threshold);

/// (sum |psi_i|^2)^2, or sum |rho_rc|^2.
Real purity(Register& source);

/// Draws shots without changing the state, and returns the outcomes that occurred, in ascending order.
///
/// Weights are divided by their total, and a negative weight counts as zero; InputError is thrown if the total is zero
/// or not finite. Shot s depends only on `key`, s and the state, so every device and thread count agrees, but for ties
/// within rounding. Memory grows with the number of distinct outcomes, and not of shots.
std::vector<OutcomeCount> sample(Register& source, std::span<const int> qubits, Index numShots, std::uint64_t key);

}  // namespace quest::state
