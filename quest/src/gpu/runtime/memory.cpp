#include "gpu/runtime/memory.hpp"

#include "core/backend/backends.hpp"
#include "core/runtime/events.hpp"
#include "gpu/runtime/check.hpp"

namespace quest::gpu {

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
