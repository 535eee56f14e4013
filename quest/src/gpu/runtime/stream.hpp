/** @file
 * An ordered queue of GPU work, with its scratch memory. Every kernel of ours is launched here.
 *
 * A kernel must be right for any block size that is a multiple of the warp's, and for any number of blocks from one
 * up: the settings choose the first and cap the second, so each kernel loops over its work with the grid's stride.
 */
#pragma once

#include <array>
#include <memory>

#include "core/launch/launch.hpp"
#include "gpu/runtime/memory.hpp"
#include "gpu/runtime/platform.hpp"

namespace quest::gpu {

struct Grid {
    int numBlocks = 1;
    int blockSize = 0;
    std::size_t sharedBytes = 0;  ///< Dynamic shared memory.
};

/// The user's block size, or `preferred` if the choice is left to the library.
int blockSizeOr(int preferred);

/// A grid of `numBlocks` blocks, or as many as the settings and the device allow.
Grid gridOfBlocks(Index numBlocks, int blockSize = blockSizeOr(256), std::size_t sharedBytes = 0);

/// A grid with a thread for each of `numItems`, within the same limits.
Grid gridOfThreads(Index numItems, int blockSize = blockSizeOr(256));

class Stream {
public:
    /// Streams outlive their users, because pinning memory takes milliseconds. A lease hands one back when it ends.
    using Lease = std::unique_ptr<Stream, void (*)(Stream*) noexcept>;
    static Lease lease();

    Stream();
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    /// Arguments convert to the kernel's parameter types.
    template <typename... Parameters>
    void launch(const KernelInfo& info, const Work& work, void (*kernel)(Parameters...), const Grid& grid,
                std::common_type_t<Parameters>... arguments) {
        std::array<void*, sizeof...(Parameters)> addresses{static_cast<void*>(&arguments)...};
        launchErased(info, work, reinterpret_cast<const void*>(kernel), grid, addresses.data());
    }

    /// Copies in any direction. Host memory must stay as it is until wait() returns.
    void copy(void* destination, const void* source, std::size_t bytes);

    /// Sends host data to the device without waiting for earlier work. `source` is free on return. The copy is aligned
    /// to 256 bytes, and serves the launches made before the next call of this.
    const void* stage(const void* source, std::size_t bytes);

    /// Device memory with undefined contents, which serves the launches made before the next call of this.
    void* scratch(std::size_t bytes);
    [[nodiscard]] std::size_t scratchBytes() const { return scratchBytes_; }
    void releaseScratch();

    /// `reason` names the wait for observers, such as "quest::readReduction".
    void wait(const char* reason);

    /// For Thrust.
    [[nodiscard]] cudaStream_t handle() const { return handle_; }

private:
    /// Pinned memory that stage() fills, and an event that marks when the device has read it.
    struct StagingArea {
        Memory host = pinnedMemory(0);
        Memory device = deviceMemory(0);
        std::size_t capacity = 0;
        std::size_t used = 0;
        cudaEvent_t drained = nullptr;
    };

    void launchErased(const KernelInfo& info, const Work& work, const void* kernel, const Grid& grid, void** arguments);
    void switchStagingArea(std::size_t bytes);

    cudaStream_t handle_ = nullptr;
    Memory scratch_ = deviceMemory(0);
    std::atomic<std::size_t> scratchBytes_{0};
    std::array<StagingArea, 2> staging_;  ///< One fills while the other drains.
};

}  // namespace quest::gpu
