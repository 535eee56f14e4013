/** @file
 * Binds the process to a device, checks the runtime's calls, and allocates and shares memory.
 */
#include <fmt/core.h>
#include <atomic>
#include <bit>
#include <cstdio>
#include <new>
#include <tuple>

#include "core/backend/backends.hpp"
#include "core/backend/batch.hpp"
#include "core/base/errors.hpp"
#include "core/runtime/events.hpp"
#include "gpu/runtime/device.hpp"

namespace quest::gpu {

namespace {

constexpr int unbound = -1;
std::atomic<int> boundDevice{unbound};

/// A failure that the caller deals with must not be left for the program's own cudaGetLastError to find.
bool succeeds(cudaError_t status) {
    if (status != cudaSuccess) std::ignore = cudaGetLastError();
    return status == cudaSuccess;
}

}  // namespace

DeviceId bindToDevice(int rankOnNode) {
    int count = 0;
    check(cudaGetDeviceCount(&count), "count its devices");
    boundDevice = rankOnNode % count;
    useBoundDevice();
    Uuid uuid{};
    check(readUuid(uuid, boundDevice), "describe itself");
    return std::bit_cast<DeviceId>(uuid);
}

void useBoundDevice() {
    thread_local int selected = unbound;
    if (selected == boundDevice) return;
    check(cudaSetDevice(boundDevice), "select this rank's device");
    selected = boundDevice;
}

int ordinal() {
    useBoundDevice();
    int number = 0;
    check(cudaGetDevice(&number), "name its device");
    return number;
}

std::optional<MemoryHandle> exportMemory(void* memory) {
    cudaIpcMemHandle_t handle{};
    if (!succeeds(cudaIpcGetMemHandle(&handle, memory))) return std::nullopt;
    return std::bit_cast<MemoryHandle>(handle);
}

void* importMemory(const MemoryHandle& handle) {
    useBoundDevice();
    void* memory = nullptr;
    const auto given = std::bit_cast<cudaIpcMemHandle_t>(handle);
    return succeeds(cudaIpcOpenMemHandle(&memory, given, cudaIpcMemLazyEnablePeerAccess)) ? memory : nullptr;
}

void closeImport(void* memory) noexcept { warnIfFailed(cudaIpcCloseMemHandle(memory), "unmap another rank's memory"); }

void check(cudaError_t status, const char* action, const char* subject) {
    if (status == cudaSuccess) return;
    // The runtime also remembers the failure, and would blame a later call for it.
    std::ignore = cudaGetLastError();
    if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
    throw DeviceError(fmt::format("The GPU failed to {}{}: {} ({}).", action, subject, cudaGetErrorString(status),
                                  cudaGetErrorName(status)));
}

void warnIfFailed(cudaError_t status, const char* action) noexcept {
    if (status == cudaSuccess || status == cudaErrorCudartUnloading) return;
    std::fprintf(stderr, "QuEST warning: the GPU failed to %s: %s.\n", action, cudaGetErrorString(status));
}

void* allocatePinned(std::size_t bytes) { return pinnedMemory(bytes).release(); }

void releasePinned(void* memory) noexcept {
    events::freeing(memory);
    warnIfFailed(cudaFreeHost(memory), "free pinned memory");
}

void* allocate(std::size_t bytes) { return deviceMemory(bytes, "quest::matrix").release(); }

void release(void* memory) noexcept {
    events::freeing(memory);
    warnIfFailed(cudaFree(memory), "free memory");
}

void copyToDevice(void* destination, const void* source, std::size_t bytes) {
    launch(copyLaunch("quest::copyToDevice", Device::gpu, destination, source, bytes),
           [&] { check(cudaMemcpy(destination, source, bytes, cudaMemcpyHostToDevice), "receive a matrix"); });
}

void copyArray(double* destination, const double* source, Index size) {
    useBoundDevice();
    waitForDevice();
    if (size == 0) return;
    const std::size_t bytes = size * sizeof(double);
    launch(copyLaunch("quest::copy", Device::gpu, destination, source, bytes), [&] {
        check(cudaMemcpy(destination, source, bytes, cudaMemcpyDefault), "copy an array");
        waitForDevice();
    });
}

std::size_t freeBytes() {
    useBoundDevice();
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "report its free memory");
    return free;
}

Memory deviceMemory(std::size_t bytes, const char* label) {
    void* memory = nullptr;
    useBoundDevice();
    if (bytes > 0) check(cudaMalloc(&memory, bytes), "allocate memory");
    events::allocated({Space::device, label, memory, bytes});
    return {static_cast<std::byte*>(memory), release};
}

Memory pinnedMemory(std::size_t bytes) {
    void* memory = nullptr;
    useBoundDevice();
    if (bytes > 0) check(cudaMallocHost(&memory, bytes), "pin host memory");
    events::allocated({Space::pinned, "quest::staging", memory, bytes});
    return {static_cast<std::byte*>(memory), releasePinned};
}

}  // namespace quest::gpu
