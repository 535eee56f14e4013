/** @file
 * Finds the cheapest steps for an operation, from the structure of its matrix.
 */
#pragma once

#include "cpu/tile/pending_diagonals.hpp"

namespace quest::cpu {

/// The bits that the operation moves are all in the writer's block. It may leave diagonals pending.
void lower(const Operation& operation, StepWriter& writer, PendingDiagonals& pending);

}  // namespace quest::cpu
