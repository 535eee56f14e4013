/** @file
 * Arithmetic on unsigned integers of more than 64 bits, which are lists of bits with the lowest first.
 */
#pragma once

#include "circuit/classical/operators.hpp"

namespace quest::circuit {

/// The lowest `count` bits of any unsigned integer.
Value resized(const Value& integer, std::int64_t count);

/// Applies one of the four wrapping operators to two lists of one size.
Value wrappingArithmetic(Operator operation, const Value& left, const Value& right);

}  // namespace quest::circuit
