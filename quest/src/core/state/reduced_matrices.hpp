/** @file
 * The density matrix of some of a register's qubits, in host memory.
 */
#pragma once

#include <span>
#include <vector>

#include "core/state/register.hpp"

namespace quest::state {

/// Traces out the other qubits. The result is row-major, and qubits[k] is bit k of its row and column. For k qubits of
/// n, it takes about 2^(n + k) steps, and little memory besides the result. The state need not be normalised.
std::vector<Complex> reducedDensityMatrix(Register& source, std::span<const int> qubits);

}  // namespace quest::state
