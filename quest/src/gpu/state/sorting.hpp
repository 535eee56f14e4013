/** @file
 * Scans and sorts, which Thrust or rocPRIM does. They are apart because those headers are slow to compile.
 */
#pragma once

#include "core/backend/kernels/body.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

/// Enough for either call on `count` values.
std::size_t sortingWorkspaceBytes(Index count);

/// Replaces each value with the sum of those up to it.
void scanOn(Stream& stream, Index* values, Index count, kernels::Workspace workspace);

void sortOn(Stream& stream, Index* values, Index count, kernels::Workspace workspace);

}  // namespace quest::gpu
