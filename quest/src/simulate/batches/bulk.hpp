/** @file
 * Passes over a batch's long lists of numbers. On one thread they would take longer than a GPU takes to simulate.
 */
#pragma once

#include <span>

namespace quest::circuit {

/// Whether every magnitude is less than `limit`, which a NaN's is not.
bool areAllBelow(std::span<const double> numbers, double limit);

void copyNumbers(std::span<const double> numbers, double* destination);

}  // namespace quest::circuit
