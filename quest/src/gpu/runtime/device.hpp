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

/// For a failure that the caller deals with, which must not be left for the program's own cudaGetLastError to find.
bool succeeds(cudaError_t status) noexcept;

/// The runtime keeps a current device for each thread, which belongs to the program. Every call of the runtime is made
/// within a scope, which selects its device and afterwards restores the program's.
class DeviceScope {
public:
    /// Selects the home GPU.
    DeviceScope() noexcept;
    explicit DeviceScope(int ordinal) noexcept;
    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;
    ~DeviceScope();

    /// Whether the device could be selected. It can only fail the first time, or once the runtime has shut down.
    [[nodiscard]] cudaError_t status() const { return status_; }

private:
    int earlier_ = -1;  ///< The device to restore, if another was current.
    void* earlierContext_ = nullptr;
    cudaError_t status_ = cudaSuccess;
};

/// Waits for every stream of one GPU.
void waitForDevice(int ordinal);

using Memory = std::unique_ptr<std::byte, void (*)(void*) noexcept>;

/// These throw std::bad_alloc, and return null for zero bytes. Freeing waits for the device. Profilers see the label.
Memory deviceMemory(std::size_t bytes, const char* label = "quest::scratch");
Memory deviceMemoryOn(int ordinal, std::size_t bytes, const char* label = "quest::scratch");
Memory pinnedMemory(std::size_t bytes);

}  // namespace quest::gpu
