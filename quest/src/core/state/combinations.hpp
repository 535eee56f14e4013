/** @file
 * Sets a register from other registers.
 *
 * Registers of one kind must share a precision, except in a clone, which converts; otherwise InputError is thrown
 * before anything has changed.
 */
#pragma once

#include <span>

#include "core/backend/state_kernels.hpp"
#include "core/state/register.hpp"

namespace quest::state {

struct WeightedRegister {
    Complex weight;
    Register* source = nullptr;
};

/// The two have one kind and size, and any devices. `source` may be distributed while `target` is not. They may be the
/// same register.
void setToClone(Register& target, Register& source);

/// All have one kind, size and device. `target` may be among the terms, and terms may repeat.
void setToWeightedSum(Register& target, std::span<const WeightedRegister> terms);

/// rho -> (1 - probability) rho + probability sigma, where `other` is sigma or a state vector, on either device.
void mixWith(Register& density, Register& other, Real probability);

/// Traces the qubits of `tracedOut` out of `source`. The rest keep their order. Both are on one device.
void setToPartialTrace(Register& target, Register& source, Mask tracedOut);

/// Multiplies by the sum on the left or the right. `workspace` is another register like `target`, and is overwritten.
void multiplyByPauliSum(Register& target, std::span<const PauliTerm> terms, Side side, Register& workspace);

}  // namespace quest::state
