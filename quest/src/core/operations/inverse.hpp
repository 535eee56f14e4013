/** @file
 * Inverses of operations that need not be unitary, such as channels.
 */
#pragma once

#include "core/operations/small_matrices.hpp"

namespace quest {

/// Returns nothing if the matrix is singular.
std::optional<Matrix> inverseOf(Matrix matrix);

struct Inverse {
    Operation operation;
    Real norm = 1;  ///< At least the factor by which it can lengthen a vector, and so magnify rounding errors.
};

std::optional<Inverse> inverseOf(const Operation& operation);

}  // namespace quest
