/** @file
 * The CPU's state kernels.
 */
#pragma once

#include <memory>

#include "core/backend/state_kernels.hpp"

namespace quest::cpu {

/// They keep a reference to `store`, and read only its spec here, so its constructor may call this.
std::unique_ptr<StateKernels> makeStateKernels(Store& store);

}  // namespace quest::cpu
