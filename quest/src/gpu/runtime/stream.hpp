/** @file
 * An ordered queue of GPU work, with its scratch memory. Every kernel of ours is launched here.
 *
 * A kernel must be right for any block size that is a multiple of the warp's, and for any number of blocks from one
 * up: the settings choose the first and cap the second, so each kernel loops over its work with the grid's stride.
 */
#pragma once

#include <array>
#include <map>
#include <memory>

#include "core/backend/state_kernels.hpp"
#include "core/runtime/launch.hpp"
#include "gpu/runtime/device.hpp"

namespace quest::gpu {

/// The work that a launch has to share out. The stream chooses the size and number of blocks.
struct Grid {
    Index count = 1;
    bool countsThreads = false;   ///< Otherwise `count` is a number of blocks.
    std::size_t sharedBytes = 0;  ///< Dynamic shared memory.

    /// The most threads that `auto` may choose. Larger blocks leave more of a multiprocessor idle at each barrier.
    int maxAutomaticBlockSize = 256;

    /// The most threads for which a kernel's high-register variant was compiled.
    int highRegisterLimit = maxHighRegisterBlockSize;

    /// Above 1 it needs DeviceInfo::hasClusters. The number of blocks is a multiple of it.
    unsigned blocksPerCluster = 1;
};

/// A grid of `numBlocks` blocks, or as many as the settings and the device allow.
inline Grid gridOfBlocks(Index numBlocks, std::size_t sharedBytes = 0) { return {numBlocks, false, sharedBytes}; }

/// A grid with a thread for each of `numItems`, within the same limits.
inline Grid gridOfThreads(Index numItems) { return {numItems, true}; }

class Stream {
public:
    /// Streams are pooled, because pinning their memory takes milliseconds. A lease returns its stream to the pool.
    using Lease = std::unique_ptr<Stream, void (*)(Stream*) noexcept>;

    /// Launches take the settings of `store`, which must outlive the lease.
    static Lease lease(const StoreSpec& store);  ///< On the home GPU.
    static Lease lease(const StoreSpec& store, int ordinal);

    explicit Stream(int ordinal);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    /// Arguments convert to the kernel's parameter types.
    template <typename... Parameters>
    void launch(const KernelInfo& info, const Work& work, void (*kernel)(Parameters...), const Grid& grid,
                std::common_type_t<Parameters>... arguments) {
        launchEither(info, work, kernel, kernel, grid, arguments...);
    }

    /// Launches the faster, high-register variant of a kernel if the block size allows it, and else the general one.
    template <typename... Parameters>
    void launchEither(const KernelInfo& info, const Work& work, void (*highRegister)(Parameters...),
                      void (*general)(Parameters...), const Grid& grid, std::common_type_t<Parameters>... arguments) {
        static_assert((sizeof(Parameters) + ...) <= maxArgumentBytes,
                      "Upload large arguments, and pass their addresses.");
        std::array<void*, sizeof...(Parameters)> addresses{static_cast<void*>(&arguments)...};
        launchErased(info, work, {reinterpret_cast<const void*>(highRegister), reinterpret_cast<const void*>(general)},
                     grid, addresses.data());
    }

    /// Copies in any direction. Host memory must stay as it is until wait() returns.
    void copy(void* destination, const void* source, std::size_t bytes);

    /// Sends host data to the device without waiting for earlier work. `source` is free on return. The copy is aligned
    /// to 256 bytes, and is valid for the launches made before the next call of upload().
    const void* upload(const void* source, std::size_t bytes);

    /// Device memory with undefined contents, which is valid for the launches made before the next call of scratch().
    void* scratch(std::size_t bytes);

    /// The same in pinned host memory. The stream must have finished with what the last call returned.
    void* pinnedScratch(std::size_t bytes);

    /// Only device memory is counted, but both kinds are released.
    [[nodiscard]] std::size_t scratchBytes() const { return scratchBytes_; }
    void releaseScratch();

    /// `reason` names the wait for observers, such as "quest::readReduction".
    void wait(const char* reason);

    /// Until the lease ends. The default stream is ordered with all of the program's blocking and per-thread streams.
    void useDefaultStream() { handle_ = nullptr; }

    /// The native stream, for events and for libraries such as Thrust.
    [[nodiscard]] cudaStream_t handle() const { return handle_; }

    /// The stream's GPU. Its methods select that themselves, but whoever uses the handle needs a DeviceScope.
    [[nodiscard]] int ordinal() const { return ordinal_; }

    /// The GPU of the stream that has this handle.
    static int ordinalOf(cudaStream_t handle);

private:
    /// Pinned memory that upload() fills, and an event that marks when the device has read it.
    struct StagingArea {
        Memory host = pinnedMemory(0);
        Memory device = deviceMemory(0);
        std::size_t capacity = 0;
        std::size_t used = 0;
        cudaEvent_t drained = nullptr;
    };

    struct Variants {
        const void* highRegister;
        const void* general;

        [[nodiscard]] const void* forBlocksOf(int size, const Grid& grid) const {
            return size <= grid.highRegisterLimit ? highRegister : general;
        }
    };

    void launchErased(const KernelInfo& info, const Work& work, Variants kernel, const Grid& grid, void** arguments);
    int automaticBlockSize(Variants kernel, const char* name, const Grid& grid);
    void switchStagingArea(std::size_t bytes);
    void dropScratch();

    int ordinal_;
    const StoreSpec* store_ = nullptr;
    std::map<std::pair<const void*, std::size_t>, int> automaticBlockSizes_;  ///< By kernel and shared memory.
    cudaStream_t own_ = nullptr;
    cudaStream_t handle_ = nullptr;  ///< The stream in use.
    Memory scratch_ = deviceMemory(0);
    std::atomic<std::size_t> scratchBytes_{0};
    std::array<StagingArea, 2> staging_;  ///< The host fills one while the device reads the other.
    Memory pinnedScratch_ = pinnedMemory(0);
    std::size_t pinnedScratchBytes_ = 0;
};

/// Starts copying a reduction's result, a Real or a complex pair, to the host. Later work may overwrite `sum`.
std::unique_ptr<PendingSum> startFetchOn(Stream& stream, const void* sum, std::size_t bytes);

/// As PartDevice::mark and PartDevice::await.
std::shared_ptr<void> recordMarker(Stream& stream);
void awaitMarker(Stream& stream, const std::shared_ptr<void>& marker);

/// As PartDevice::view (store.cpp).
std::unique_ptr<Store> makeView(const StoreSpec& spec, Stream& stream, void* data);

}  // namespace quest::gpu
