/** @file
 * The entry points of the back ends. Each is defined in its own folder, so the core includes none of them.
 */
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "core/backend/store.hpp"
#include "core/runtime/launch.hpp"

namespace quest {

/// A device's roofline.
struct PeakRates {
    double bytesPerSecond = 0;               ///< Of changing an array in place that is too large for the caches.
    std::array<double, 3> flopsPerSecond{};  ///< By Arithmetic; 0 for units that the device lacks.
};

}  // namespace quest

namespace quest::cpu {

/// The amplitudes start undefined. Throws std::bad_alloc if they cannot be allocated.
std::unique_ptr<Store> makeStore(const StoreSpec& spec);

/// The number of threads that a multithreaded store uses: 1 without OpenMP.
int numThreads();

/// The threads for one store: 1 unless it is multithreaded, and fewer than the above if a tuning profile says so.
int numThreads(const StoreSpec& store);

/// For a forked child, where OpenMP would wait for ever for the parent's threads.
void useOneThread();

/// The processor's model, as the system names it.
const std::string& name();

/// The instruction set that the kernels use on this machine, such as "AVX2".
std::string simdTarget();

/// The tile shape that a store with this spec would have.
TileShape tileShapeOf(const StoreSpec& spec);

/// Measures on all threads, for a fraction of a second. Throws std::bad_alloc if it finds no memory.
PeakRates measurePeakRates();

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
    bool hasDoubleTensorCores = false;  ///< Whether it has ones that are as fast as a data-centre GPU's other units.
    bool hasClusters = false;

    /// What a multiprocessor finishes in a clock. The defaults are an H100's.
    struct MultiplyAdds {
        int fp32 = 128;
        int fp64 = 64;
        int fp64Tensor = 128;
    } multiplyAdds{};
};

/// "CUDA", "HIP", or "none" in a build without a GPU back end.
const char* platform();

/// Why no GPU can be used, or nothing if one can. The first success starts the driver, which is slow, and chooses the
/// home GPU for good (gpu_choice.hpp).
std::optional<std::string> whyUnavailable();

/// The tile shape that a store with this spec would have on a data-centre GPU. It works without a GPU.
TileShape tileShapeOf(const StoreSpec& spec);

// The rest need an available GPU, and work on the home GPU whichever one the calling thread has selected.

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

// For distribution.

/// Differs between any two GPUs.
using DeviceId = std::array<char, 16>;

/// Leaves the home GPU selected in this thread, for MPI and for the program's own kernels.
DeviceId selectHome();

/// The number of the home GPU, among those that are visible.
int ordinal();

/// Host memory that kernels can reach. `allocatePinned` throws std::bad_alloc.
void* allocatePinned(std::size_t bytes);
void releasePinned(void* memory) noexcept;

/// Lets another process of this machine reach an allocation.
using MemoryHandle = std::array<char, 64>;

/// These give nothing or null where the driver, or the wiring of the GPUs, does not allow it.
std::optional<MemoryHandle> exportMemory(void* memory);
void* importMemory(const MemoryHandle& handle);
void closeImport(void* memory) noexcept;

// For observers. These calls do not pass through the launch hook.

PeakRates measurePeakRates();

/// Waits for every stream.
void waitForDevice();

/// The moment at which a stream finishes the work that it has been given so far. Taking it does not wait.
using Timestamp = std::unique_ptr<void, void (*)(void*) noexcept>;
Timestamp takeTimestamp(void* stream);

bool hasPassed(const Timestamp& timestamp);

/// Waits for `end`; `start` has passed by then.
double secondsBetween(const Timestamp& start, const Timestamp& end);

/// NVTX ranges, on the calling thread.
void pushRange(const char* name);
void popRange();

}  // namespace quest::gpu
