/** @file
 * The GPU's state kernels.
 */
#pragma once

#include <memory>

#include "core/backend/state_kernels.hpp"

namespace quest::gpu {

class Stream;

/// They keep references to both, and read only the store's spec here, so its constructor may call this.
std::unique_ptr<StateKernels> makeStateKernels(Store& store, Stream& stream);

}  // namespace quest::gpu
