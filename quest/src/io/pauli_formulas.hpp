/** @file
 * Reads a Pauli sum that is written as a formula, as PennyLane prints one: `0.5 * (X(0) @ Z(1)) + -1 * Y(2)`.
 */
#pragma once

#include <string_view>

#include "core/operations/sparse_paulis.hpp"

namespace quest::paulis {

/// The first Pauli outside a comment whose qubit is in parentheses, or null. Only a formula has one.
const char* findFormulaPauli(std::string_view text);

/// Multiplies the formula out, and keeps its terms in order. Throws TextError.
SparseSum readFormula(std::string_view text, int maxQubit);

}  // namespace quest::paulis
