#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system_error.h>

#include <memory>
#include <string>

#include "core/base/errors.hpp"
#include "gpu/state/sorting.hpp"

namespace quest::gpu {

namespace {

/// Serves Thrust's temporary arrays from the workspace: allocating each would wait for the whole device.
class WorkspaceAllocator {
public:
    using value_type = char;

    explicit WorkspaceAllocator(kernels::Workspace workspace) : next_(workspace.data), bytesLeft_(workspace.bytes) {}

    char* allocate(std::size_t bytes) {
        constexpr std::size_t alignment = 256;
        auto* const memory = static_cast<char*>(std::align(alignment, bytes, next_, bytesLeft_));
        if (memory == nullptr) throw std::bad_alloc();
        next_ = memory + bytes;
        bytesLeft_ -= bytes;
        return memory;
    }

    static void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}

private:
    void* next_;
    std::size_t bytesLeft_;
};

template <typename Algorithm>
void runThrust(Stream& stream, const KernelInfo& info, const Work& work, kernels::Workspace workspace,
               const Algorithm& algorithm) {
    WorkspaceAllocator allocator(workspace);
    try {
        // Thrust chooses its own block size, which is not known.
        launch({info, Device::gpu, work, 0, stream.handle()},
               [&] { algorithm(thrust::device(allocator).on(stream.handle())); });
    } catch (const thrust::system_error& error) {
        throw DeviceError(std::string("The GPU failed to run ") + info.name + ": " + error.what() + ".");
    }
}

}  // namespace

/// A radix sort needs a second array, and counters that take a fraction of a third.
std::size_t sortingWorkspaceBytes(Index count) { return 2 * sizeof(Index) * count + (std::size_t{1} << 20); }

void scanOn(Stream& stream, Index* values, Index count, kernels::Workspace workspace) {
    runThrust(stream, {"quest::scan", Pattern::scan}, kernels::workOfScan(count), workspace,
              [&](const auto& policy) { thrust::inclusive_scan(policy, values, values + count, values); });
}

void sortOn(Stream& stream, Index* values, Index count, kernels::Workspace workspace) {
    // A radix sort counts the digits, and then moves the values once for each of their bytes.
    const Work each{sizeof(Index), 0, sizeof(Index) * sizeof(Index)};
    runThrust(stream, {"quest::sort"}, kernels::workOfLoop(each, count), workspace,
              [&](const auto& policy) { thrust::sort(policy, values, values + count); });
}

}  // namespace quest::gpu
