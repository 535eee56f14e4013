/** @file
 * Overwrites a whole register with a known or a random state.
 */
#pragma once

#include <span>

#include "core/backend/state_kernels.hpp"
#include "core/state/register.hpp"

namespace quest::state {

void setBlank(Register& target);
void setClassical(Register& target, Index basisState);
void setPlus(Register& target);

/// Flat amplitude k becomes (2k + (2k+1)i) / 10.
void setDebug(Register& target);

/// psi or |psi><psi|, from a state vector on either device, which may be `target` itself.
void setPure(Register& target, Register& pure);

/// psi or |psi><psi|, from 2^numQubits amplitudes in host memory.
void setPure(Register& target, const NativeComplex* amplitudes);

/// A Haar-random psi or |psi><psi| that depends only on `key`, bar rounding.
void setRandomPure(Register& target, std::uint64_t key);

/// The equal mixture of `numPureStates` Haar-random states.
void setRandomMixed(Register& density, Index numPureStates, std::uint64_t key);

/// rho becomes the matrix of the sum.
void setToPauliSum(Register& density, std::span<const PauliTerm> terms);

}  // namespace quest::state
