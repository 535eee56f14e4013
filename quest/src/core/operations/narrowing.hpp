/** @file
 * Turns a Pauli string into one that moves a single qubit, for strings that move more than a rank holds.
 */
#pragma once

#include <vector>

#include "core/backend/operands.hpp"

namespace quest {

/// The original term is the flips, then `term`, then the flips again. They are CNOTs, which round nothing.
struct Narrowing {
    std::vector<Operation> flips;
    PauliTerm term;
};

/// The string has an X or a Y.
Narrowing narrow(const PauliTerm& term);

}  // namespace quest
