#include "gpu/runtime/stream.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>
#include <vector>

#include "core/backend/backends.hpp"
#include "core/runtime/settings.hpp"
#include "gpu/runtime/device.hpp"

namespace quest::gpu {

namespace {

constexpr std::size_t stagingAlignment = 256;
constexpr std::size_t minStagingBytes = std::size_t{2} << 20;

/// A kernel must request any dynamic shared memory beyond this.
constexpr std::size_t defaultSharedBytes = std::size_t{32} << 10;

/// AMD counts a grid's threads in 32 bits.
constexpr Index maxThreadsPerGrid = Index{1} << 31;

struct Pool {
    std::mutex mutex;
    std::list<Stream> all;
    std::vector<Stream*> idle;
};

/// Never destroyed, since a register that the program leaked may return its stream during exit.
Pool& pool() {
    static Pool& instance = *new Pool;
    return instance;
}

void returnToPool(Stream* stream) noexcept {
    const std::scoped_lock lock(pool().mutex);
    pool().idle.push_back(stream);
}

void grantSharedMemory(const void* kernel, const char* name, std::size_t bytes) {
    if (bytes <= defaultSharedBytes) return;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "describe ", name);
    const auto limit = static_cast<int>(device().maxSharedBytesPerBlock - attributes.sharedSizeBytes);
    if (attributes.maxDynamicSharedSizeBytes < limit)
        check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit),
              "grant shared memory to ", name);
}

unsigned numBlocksIn(const Grid& grid, int blockSize, const StoreSpec& store) {
    Index numBlocks = grid.countsThreads ? (grid.count + blockSize - 1) / blockSize : grid.count;
    const Index cap = settings::get(Setting::gpuMaxBlocks, store);
    if (cap != automatic) numBlocks = std::min(numBlocks, cap);
    const Index numClusters = std::min(numBlocks, maxThreadsPerGrid / blockSize) / grid.blocksPerCluster;
    return static_cast<unsigned>(std::max<Index>(numClusters, 1)) * grid.blocksPerCluster;
}

}  // namespace

Stream::Lease Stream::lease(const StoreSpec& store) { return lease(store, gpu::ordinal()); }

Stream::Lease Stream::lease(const StoreSpec& store, int ordinal) {
    const std::scoped_lock lock(pool().mutex);
    std::vector<Stream*>& idle = pool().idle;
    idle.reserve(pool().all.size() + 1);  // So that returnToPool cannot fail.
    const auto found = std::find_if(idle.rbegin(), idle.rend(), [&](Stream* s) { return s->ordinal_ == ordinal; });
    Lease lease(found != idle.rend() ? *found : &pool().all.emplace_back(ordinal), returnToPool);
    std::erase(idle, lease.get());
    lease->store_ = &store;
    lease->handle_ = lease->own_;
    return lease;
}

int Stream::ordinalOf(cudaStream_t handle) {
    const std::scoped_lock lock(pool().mutex);
    const auto found = std::ranges::find(pool().all, handle, &Stream::own_);
    return found != pool().all.end() ? found->ordinal_ : gpu::ordinal();
}

Stream::Stream(int ordinal) : ordinal_(ordinal) {
    const DeviceScope scope(ordinal_);
    // A blocking stream, so that users' own kernels on the default stream are ordered with ours.
    check(cudaStreamCreate(&own_), "create a stream");
    for (StagingArea& area : staging_)
        check(cudaEventCreateWithFlags(&area.drained, cudaEventDisableTiming), "create an event");
}

Stream::~Stream() {
    const DeviceScope scope(ordinal_);
    for (const StagingArea& area : staging_) warnIfFailed(cudaEventDestroy(area.drained), "destroy an event");
    warnIfFailed(cudaStreamDestroy(own_), "destroy a stream");
}

void Stream::launchErased(const KernelInfo& info, const Work& work, Variants kernel, const Grid& grid,
                          void** arguments) {
    const DeviceScope scope(ordinal_);
    const Setting setting = settings::blockSizeSettingOf(info.name);
    auto blockSize = static_cast<int>(settings::get(setting, *store_));
    if (blockSize == automatic) blockSize = automaticBlockSize(kernel, info.name, grid);
    settings::noteBlockSize(setting, blockSize);

    const void* const variant = kernel.forBlocksOf(blockSize, grid);
    const unsigned numBlocks = numBlocksIn(grid, blockSize, *store_);
    grantSharedMemory(variant, info.name, grid.sharedBytes);
    quest::launch({info, Device::gpu, work, blockSize, handle_}, [&] {
        check(launchInClusters(variant,
                               {numBlocks, grid.blocksPerCluster, static_cast<unsigned>(blockSize), grid.sharedBytes},
                               arguments, handle_),
              "launch ", info.name);
    });
}

/// The largest block size with the highest occupancy. Only powers of two are tried, since they share the work evenly.
int Stream::automaticBlockSize(Variants kernel, const char* name, const Grid& grid) {
    const std::pair key{kernel.highRegister, grid.sharedBytes};
    if (const auto known = automaticBlockSizes_.find(key); known != automaticBlockSizes_.end()) return known->second;

    int best = device().warpSize;
    int mostThreads = 1;
    for (int size = best; size <= std::min(grid.maxAutomaticBlockSize, device().maxThreadsPerBlock); size *= 2) {
        const void* const variant = kernel.forBlocksOf(size, grid);
        grantSharedMemory(variant, name, grid.sharedBytes);
        int numBlocks = 0;
        check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&numBlocks, variant, size, grid.sharedBytes),
              "work out the occupancy of ", name);
        if (numBlocks * size < mostThreads) continue;
        best = size;
        mostThreads = numBlocks * size;
    }
    return automaticBlockSizes_[key] = best;
}

void Stream::copy(void* destination, const void* source, std::size_t bytes) {
    const DeviceScope scope(ordinal_);
    quest::launch(copyLaunch("quest::copy", Device::gpu, destination, source, bytes, handle_), [&] {
        check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, handle_), "copy memory");
    });
}

const void* Stream::upload(const void* source, std::size_t bytes) {
    if (staging_[0].used + bytes > staging_[0].capacity) switchStagingArea(bytes);
    StagingArea& area = staging_[0];
    std::byte* const host = area.host.get() + area.used;
    std::byte* const onDevice = area.device.get() + area.used;
    if (bytes == 0) return onDevice;
    std::memcpy(host, source, bytes);
    copy(onDevice, host, bytes);
    area.used += (bytes + stagingAlignment - 1) / stagingAlignment * stagingAlignment;
    return onDevice;
}

void Stream::switchStagingArea(std::size_t bytes) {
    const DeviceScope scope(ordinal_);
    check(cudaEventRecord(staging_[0].drained, handle_), "record an event");
    std::swap(staging_[0], staging_[1]);
    StagingArea& area = staging_[0];
    quest::launch({{"quest::reuseStagingArea", Pattern::wait}, Device::gpu, {}},
                  [&] { check(cudaEventSynchronize(area.drained), "finish its work"); });
    area.used = 0;
    if (bytes <= area.capacity) return;
    area.capacity = 0;
    const std::size_t capacity = std::max(2 * bytes, minStagingBytes);
    area.host = pinnedMemory(capacity);
    area.device = deviceMemoryOn(ordinal_, capacity, "quest::staging");
    area.capacity = capacity;
}

void* Stream::scratch(std::size_t bytes) {
    if (bytes > scratchBytes_) {
        dropScratch();
        scratch_ = deviceMemoryOn(ordinal_, bytes);
        scratchBytes_ = bytes;
    }
    return scratch_.get();
}

void* Stream::pinnedScratch(std::size_t bytes) {
    if (bytes > pinnedScratchBytes_) {
        pinnedScratch_ = pinnedMemory(bytes);
        pinnedScratchBytes_ = bytes;
    }
    return pinnedScratch_.get();
}

void Stream::releaseScratch() {
    pinnedScratch_.reset();
    pinnedScratchBytes_ = 0;
    dropScratch();
}

void Stream::dropScratch() {
    // Freeing memory is only known to wait for the home GPU.
    if (scratch_ && ordinal_ != gpu::ordinal()) waitForDevice(ordinal_);
    scratch_.reset();
    scratchBytes_ = 0;
}

void Stream::wait(const char* reason) {
    const DeviceScope scope(ordinal_);
    quest::launch({{reason, Pattern::wait}, Device::gpu, {}},
                  [&] { check(cudaStreamSynchronize(handle_), "finish its work"); });
}

std::size_t scratchBytes() {
    const std::scoped_lock lock(pool().mutex);
    std::size_t total = 0;
    for (const Stream& stream : pool().all) total += stream.scratchBytes();
    return total;
}

void releaseScratch() {
    const std::scoped_lock lock(pool().mutex);
    for (Stream& stream : pool().all) stream.releaseScratch();
}

}  // namespace quest::gpu
