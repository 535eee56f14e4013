/** @file
 * Owners of device memory and of pinned host memory. Allocation throws std::bad_alloc.
 */
#pragma once

#include <cstddef>
#include <memory>

namespace quest::gpu {

using Memory = std::unique_ptr<std::byte, void (*)(void*) noexcept>;

/// No bytes give a null pointer. Freeing waits for the device. Observers see the label.
Memory deviceMemory(std::size_t bytes, const char* label = "quest::scratch");
Memory pinnedMemory(std::size_t bytes);

}  // namespace quest::gpu
