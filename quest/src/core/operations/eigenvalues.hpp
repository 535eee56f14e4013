/** @file
 * The eigenvalues of a Hermitian matrix that is too large for the rotations of small_matrices.hpp.
 */
#pragma once

#include <vector>

#include "core/operations/small_matrices.hpp"

namespace quest {

/// In ascending order, each to within rounding of the largest. For N rows it takes about N^3 steps, and the result does
/// not depend on the number of threads.
std::vector<Real> eigenvaluesOf(Matrix hermitian, int numThreads, bool isInterruptible);

}  // namespace quest
