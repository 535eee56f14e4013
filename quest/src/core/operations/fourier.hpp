/** @file
 * The quantum Fourier transform, as a list of operations.
 */
#pragma once

#include <span>

#include "core/operations/operation.hpp"

namespace quest {

/// targets[k] is bit k of the transformed number. The final reversal is made of swaps, which move no data.
std::vector<Operation> fourierTransform(std::span<const int> targets, bool inverse);

}  // namespace quest
