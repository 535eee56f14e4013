/** @file
 * The GPU's state kernels, and the scans and sorts that they use.
 */
#pragma once

#include <memory>

#include "core/backend/kernels/body.hpp"
#include "core/backend/state_kernels.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

/// The kernels keep both references. Only the store's spec is read here, so the store's constructor may call this.
std::unique_ptr<StateKernels> makeStateKernels(Store& store, Stream& stream);

/// The workspace that scanOn or sortOn needs for `count` values.
std::size_t sortingWorkspaceBytes(Index count);

/// Replaces each value with the sum of those up to it.
void scanOn(Stream& stream, Index* values, Index count, kernels::Workspace workspace);

void sortOn(Stream& stream, Index* values, Index count, kernels::Workspace workspace);

}  // namespace quest::gpu
