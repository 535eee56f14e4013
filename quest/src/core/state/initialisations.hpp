/** @file
 * Overwrites a whole register: with a known state, a random state, or a combination of other registers.
 *
 * Registers of one kind must share a precision, or InputError is thrown before anything has changed. Only a clone
 * converts precision.
 */
#pragma once

#include <span>
#include <vector>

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

/// A Haar-random psi or |psi><psi| that depends only on `key`, apart from rounding.
void setRandomPure(Register& target, std::uint64_t key);

/// The equal mixture of `numPureStates` Haar-random states.
void setRandomMixed(Register& density, Index numPureStates, std::uint64_t key);

/// rho becomes the matrix of the sum.
void setToPauliSum(Register& density, std::span<const PauliTerm> terms);

struct WeightedRegister {
    Complex weight;
    Register* source = nullptr;
};

/// The two registers have one kind and size, and may be the same. They may be on different devices, and `source` may be
/// distributed while `target` is not.
void setToClone(Register& target, Register& source);

/// All the registers have one kind, size and device. `target` may be among the terms, and terms may repeat.
void setToWeightedSum(Register& target, std::span<const WeightedRegister> terms);

/// rho -> (1 - probability) rho + probability sigma, where `other` is sigma or a state vector, on either device.
void mixWith(Register& density, Register& other, Real probability);

/// Traces the qubits of `tracedOut` out of `source`. The rest keep their order. Both are on one device.
void setToPartialTrace(Register& target, Register& source, Mask tracedOut);

/// Multiplies by the sum on the left or the right. `workspace` is another register like `target`, and is overwritten.
void multiplyByPauliSum(Register& target, std::span<const PauliTerm> terms, Side side, Register& workspace);

/// `target` becomes the sum times `source`, which keeps its state. Both are state vectors with one device and
/// distribution, and are left in order.
void setToProduct(Register& target, const std::vector<PauliTerm>& terms, Register& source);

/// `target`, which has only the `kept` qubits, takes the amplitudes in which the others are 0. Neither is distributed.
void setToSlice(Register& target, Register& source, Mask kept);

}  // namespace quest::state
