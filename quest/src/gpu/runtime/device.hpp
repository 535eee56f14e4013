/** @file
 * Checked calls of the GPU's runtime, and owners of device memory and of pinned host memory.
 */
#pragma once

#include <cstddef>
#include <memory>

#include "gpu/runtime/platform.hpp"

namespace quest::gpu {

/// Throws std::bad_alloc if memory ran out, and DeviceError for any other failure. `action` follows "failed to".
void check(cudaError_t status, const char* action, const char* subject = "");

/// For destructors, which cannot throw: prints a failure, unless the runtime has already shut down.
void warnIfFailed(cudaError_t status, const char* action) noexcept;

/// The runtime keeps a current device for each thread. This selects the rank's device, if one was bound.
void useBoundDevice();

using Memory = std::unique_ptr<std::byte, void (*)(void*) noexcept>;

/// These throw std::bad_alloc, and return null for zero bytes. Freeing waits for the device. Profilers see the label.
Memory deviceMemory(std::size_t bytes, const char* label = "quest::scratch");
Memory pinnedMemory(std::size_t bytes);

}  // namespace quest::gpu
