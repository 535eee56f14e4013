/** @file
 * The diagonal of a sum of I and Z strings.
 */
#pragma once

#include <span>

#include "core/state/operands.hpp"

namespace quest::paulis {

/// Writes the elements from `first`, a multiple of the block's size, which is a power of two.
/// The time grows with the terms plus the elements, not with their product.
void writeDiagonalBlock(std::span<const PauliTerm> terms, Index first, std::span<NativeComplex> block);

}  // namespace quest::paulis
