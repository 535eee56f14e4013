/** @file
 * The entry points of the back ends. Each is defined in its own folder, so the core includes none of them.
 */
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/backend/store.hpp"

namespace quest::cpu {

/// The amplitudes start undefined. Throws std::bad_alloc if they cannot be allocated.
std::unique_ptr<Store> makeStore(const StoreSpec& spec);

/// The number of threads that a multithreaded store uses: 1 without OpenMP.
int numThreads();

/// The number for this store: 1 unless it is multithreaded, and fewer than the above if a tuning profile says so.
int numThreads(const StoreSpec& store);

/// For a forked child, where a team of threads would wait for ever for its parent's.
void useOneThread();

/// The processor's model, as the system names it.
const std::string& name();

/// The instruction set that the kernels use on this machine, such as "AVX2".
std::string simdTarget();

}  // namespace quest::cpu

namespace quest::gpu {

struct DeviceInfo {
    std::string name;
    std::string architecture;  ///< Such as "sm_90".
    int warpSize = 0;
    int maxThreadsPerBlock = 0;
    int numMultiprocessors = 0;
    std::size_t maxSharedBytesPerBlock = 0;
    std::size_t totalBytes = 0;
    bool hasDoubleTensorCores = false;
};

/// "CUDA", "HIP", or "none" in a build without a GPU back end.
const char* platform();

/// Why no GPU can be used, or nothing if one can. The first call starts the driver, which is slow.
std::optional<std::string> whyUnavailable();

// The rest need an available GPU.

/// Throws DeviceError, naming the option to rebuild with, if the library holds no code for this GPU.
const DeviceInfo& device();

std::size_t freeBytes();

/// The amplitudes start undefined. Throws std::bad_alloc if they cannot be allocated.
std::unique_ptr<Store> makeStore(const StoreSpec& spec);

/// Device memory for users' matrices. `allocate` throws std::bad_alloc, and `copyToDevice` returns when done.
void* allocate(std::size_t bytes);
void release(void* memory) noexcept;
void copyToDevice(void* destination, const void* source, std::size_t bytes);

/// The scratch memory that all stores hold. These two also work without a GPU.
std::size_t scratchBytes();
void releaseScratch();

}  // namespace quest::gpu
