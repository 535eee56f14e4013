/** @file
 * Converts between users' Pauli strings and sums and the core's.
 */
#pragma once

#include <span>

#include "core/backend/state_kernels.hpp"
#include "quest/include/paulis.h"

namespace quest::api {

PauliMasks masksOf(PauliStr string);
PauliStr publicStringOf(PauliMasks string);

/// Checks the fields. A program may have built the sum itself.
void checkSum(const PauliStrSum& sum);

/// Checks the fields, and that every string lies within `numQubits`.
std::vector<PauliTerm> termsOf(const PauliStrSum& sum, int numQubits = maxIndexBits);

/// The qubits on which any term has an X part, and those on which any has a Z part.
PauliMasks unionOf(std::span<const PauliTerm> terms);

/// A new sum of identities with zero coefficients.
PauliStrSum allocateSum(Index numTerms);

PauliStrSum createSum(std::span<const PauliTerm> terms);

}  // namespace quest::api
