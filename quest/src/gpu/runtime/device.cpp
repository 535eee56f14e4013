/** @file
 * Chooses and selects devices, checks the runtime's calls, and allocates and shares memory.
 */
#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>
#include <bit>
#include <cstdio>
#include <mutex>
#include <new>
#include <tuple>

#include "core/backend/backends.hpp"
#include "core/backend/batch.hpp"
#include "core/backend/gpu_choice.hpp"
#include "core/backend/network.hpp"
#include "core/base/errors.hpp"
#include "core/runtime/events.hpp"
#include "core/runtime/settings.hpp"
#include "gpu/runtime/device.hpp"

namespace quest::gpu {

namespace {

std::atomic<int> home{0};

/// Since CUDA 12, selecting a device starts the driver on it, which takes memory there and fails if another process
/// holds it. So a thread that has never used its device is restored through its context, which is null.
struct Contexts {
    int (*get)(void** context) = nullptr;
    int (*set)(void* context) = nullptr;

    [[nodiscard]] bool areOffered() const { return get != nullptr && set != nullptr; }
};

/// The runtime has already loaded the driver. Linking to it would stop the library from loading without one.
const Contexts& contexts() {
    static const Contexts found = [] {
        void* const driver = driverLibrary == nullptr ? nullptr : dlopen(driverLibrary, RTLD_LAZY | RTLD_NOLOAD);
        if (driver == nullptr) return Contexts{};
        return Contexts{reinterpret_cast<decltype(Contexts::get)>(dlsym(driver, "cuCtxGetCurrent")),
                        reinterpret_cast<decltype(Contexts::set)>(dlsym(driver, "cuCtxSetCurrent"))};
    }();
    return found;
}

}  // namespace

bool succeeds(cudaError_t status) noexcept {
    if (status != cudaSuccess) std::ignore = cudaGetLastError();
    return status == cudaSuccess;
}

DeviceScope::DeviceScope() noexcept : DeviceScope(home) {}

DeviceScope::DeviceScope(int ordinal) noexcept {
    int current = 0;
    status_ = cudaGetDevice(&current);
    if (!succeeds(status_) || current == ordinal) return;
    earlier_ = current;
    if (contexts().areOffered()) contexts().get(&earlierContext_);
    status_ = cudaSetDevice(ordinal);
    succeeds(status_);
}

DeviceScope::~DeviceScope() {
    if (earlier_ < 0) return;
    if (earlierContext_ != nullptr || !contexts().areOffered()) succeeds(cudaSetDevice(earlier_));
    if (contexts().areOffered()) contexts().set(earlierContext_);
}

std::optional<std::string> whyUnavailable() {
    static std::mutex mutex;
    static bool isChosen = false;
    const std::scoped_lock lock(mutex);
    if (isChosen) return std::nullopt;
    const comm::World& world = comm::world();
    const HomeChoice choice = chooseHome(runtime(), settings::getList(Setting::gpus),
                                         world.numRanks > 1 ? std::optional(world.rankOnNode) : std::nullopt);
    if (!choice.whyNone.empty()) return choice.whyNone;
    home = choice.ordinal;
    isChosen = true;
    return std::nullopt;
}

DeviceId selectHome() {
    check(cudaSetDevice(home), "select this rank's device");
    Uuid uuid{};
    check(readUuid(uuid, home), "describe itself");
    return std::bit_cast<DeviceId>(uuid);
}

int ordinal() { return home; }

std::optional<MemoryHandle> exportMemory(void* memory) {
    const DeviceScope scope;
    cudaIpcMemHandle_t handle{};
    if (!succeeds(cudaIpcGetMemHandle(&handle, memory))) return std::nullopt;
    return std::bit_cast<MemoryHandle>(handle);
}

void* importMemory(const MemoryHandle& handle) {
    const DeviceScope scope;
    void* memory = nullptr;
    const auto given = std::bit_cast<cudaIpcMemHandle_t>(handle);
    return succeeds(cudaIpcOpenMemHandle(&memory, given, cudaIpcMemLazyEnablePeerAccess)) ? memory : nullptr;
}

void closeImport(void* memory) noexcept {
    const DeviceScope scope;
    warnIfFailed(cudaIpcCloseMemHandle(memory), "unmap another rank's memory");
}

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
    const DeviceScope scope;
    warnIfFailed(cudaFreeHost(memory), "free pinned memory");
}

void* allocate(std::size_t bytes) { return deviceMemory(bytes, "quest::matrix").release(); }

void release(void* memory) noexcept {
    events::freeing(memory);
    const DeviceScope scope;  // The address tells the runtime which device holds the memory.
    warnIfFailed(cudaFree(memory), "free memory");
}

void copyToDevice(void* destination, const void* source, std::size_t bytes) {
    const DeviceScope scope;
    launch(copyLaunch("quest::copyToDevice", Device::gpu, destination, source, bytes),
           [&] { check(cudaMemcpy(destination, source, bytes, cudaMemcpyHostToDevice), "receive a matrix"); });
}

void copyArray(double* destination, const double* source, Index size) {
    const DeviceScope scope;
    waitForDevice();
    if (size == 0) return;
    const std::size_t bytes = size * sizeof(double);
    launch(copyLaunch("quest::copy", Device::gpu, destination, source, bytes), [&] {
        check(cudaMemcpy(destination, source, bytes, cudaMemcpyDefault), "copy an array");
        waitForDevice();
    });
}

std::size_t freeBytes() {
    const DeviceScope scope;
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "report its free memory");
    return free;
}

Memory deviceMemory(std::size_t bytes, const char* label) { return deviceMemoryOn(home, bytes, label); }

Memory deviceMemoryOn(int ordinal, std::size_t bytes, const char* label) {
    void* memory = nullptr;
    const DeviceScope scope(ordinal);
    if (bytes > 0) check(cudaMalloc(&memory, bytes), "allocate memory");
    events::allocated({Space::device, label, memory, bytes});
    return {static_cast<std::byte*>(memory), release};
}

Memory pinnedMemory(std::size_t bytes) {
    void* memory = nullptr;
    const DeviceScope scope;
    if (bytes > 0) check(cudaMallocHost(&memory, bytes), "pin host memory");
    events::allocated({Space::pinned, "quest::staging", memory, bytes});
    return {static_cast<std::byte*>(memory), releasePinned};
}

}  // namespace quest::gpu
