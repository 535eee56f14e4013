#include "core/backend/backends.hpp"

#include <atomic>
#include <bit>
#include <tuple>

#include "gpu/runtime/check.hpp"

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

}  // namespace quest::gpu
