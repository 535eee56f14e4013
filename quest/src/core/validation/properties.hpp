/** @file
 * The numerical properties of users' operators, within the validation epsilon. NaN has none of them.
 */
#pragma once

#include <span>

#include "core/state/operands.hpp"

namespace quest::validation {

/// Every entry of U U^dagger - I has a squared magnitude of at most epsilon. The matrix is row-major.
bool isUnitary(const NativeComplex* matrix, Index size);

/// Likewise for the sum of K^dagger K, less I. Each operator is given by its rows.
bool preservesTrace(std::span<NativeComplex** const> operators, Index size);

bool haveUnitMagnitudes(std::span<const NativeComplex> elements);
bool areReal(std::span<const NativeComplex> elements);
bool areNonZero(std::span<const NativeComplex> elements);

/// Exactly, and of the real parts.
bool areNonNegative(std::span<const NativeComplex> elements);

}  // namespace quest::validation
