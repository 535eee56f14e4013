/** @file
 * Projectors on any number of qubits, as diagonal operations.
 */
#pragma once

#include "core/operations/operation.hpp"

namespace quest {

/// Multiplies by `factor` where the outcome holds, and by 0 elsewhere. The outcome names at least one qubit.
std::vector<Operation> projector(Controls outcome, Real factor = 1);

}  // namespace quest
