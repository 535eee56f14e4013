/** @file
 * Streams a state to a file in NumPy's format, a piece at a time.
 */
#pragma once

#include <functional>
#include <string>

#include "core/state/register.hpp"

namespace quest::files {

/// Writes a vector or a square matrix of complex64 or complex128. `onProgress` is called before the file is made and
/// between pieces; if it throws, nothing is left behind.
void writeNpy(Register& source, const std::string& path, const std::function<void(double fraction)>& onProgress);

}  // namespace quest::files
