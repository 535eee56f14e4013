/** @file
 * The three ways in which users give a square matrix: row pointers, a vector of rows, and a C array.
 */
#pragma once

#include <cstring>

#include "api/support/check_arguments.hpp"
#include "quest/include/types.h"

namespace quest::api {

using Rows = std::vector<const qcomp*>;

/// These check the shape, as far as the type reveals it.
Rows rowsOf(qcomp* const* pointers, Index size);
Rows rowsOf(const std::vector<std::vector<qcomp>>& matrix, Index size);
Rows rowsOf(const qcomp* flat, Index size);

/// The source may be the destination itself.
inline void copyElements(const qcomp* source, Index count, qcomp* destination) {
    std::memmove(destination, source, count * sizeof(qcomp));
}

/// Writes the rows, each of `length` elements, one after another.
void copyRows(const Rows& rows, Index length, qcomp* destination);

/// These check the length, if the type reveals it.
inline const qcomp* elementsOf(const qcomp* elements, Index /*count*/) { return nonNull(elements, "in"); }
const qcomp* elementsOf(const std::vector<qcomp>& elements, Index count);

/// The count that an inline setter was given must be the object's own.
void checkStatedCount(Index stated, Index actual, const char* name);

}  // namespace quest::api
