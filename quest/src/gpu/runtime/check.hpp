/** @file
 * Turns the status of a runtime call into an exception.
 */
#pragma once

#include "gpu/runtime/platform.hpp"

namespace quest::gpu {

/// Throws std::bad_alloc if memory ran out, and DeviceError for any other failure. `action` follows "failed to".
void check(cudaError_t status, const char* action, const char* subject = "");

/// For destructors, which cannot throw: prints a failure, unless the runtime has already shut down.
void warnIfFailed(cudaError_t status, const char* action) noexcept;

/// The runtime keeps a current device for each thread. This makes it the rank's, if one was bound.
void useBoundDevice();

}  // namespace quest::gpu
