/** @file
 * Scans and sorts with Thrust or rocPRIM, in a file of their own because those headers are slow to compile.
 */
#include "gpu/state/kernels.hpp"

#if QUEST_COMPILE_HIP
#include <iostream>  // rocPRIM 5 uses it without including it.
#include <rocprim/device/device_merge_sort.hpp>
#include <rocprim/device/device_scan.hpp>
#else
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system_error.h>
#endif

#include <memory>
#include <string>

#include "core/base/errors.hpp"
#include "gpu/runtime/device.hpp"

namespace quest::gpu {

namespace {

/// Serves the library's temporary arrays from the workspace: allocating each would wait for the whole device.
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

struct Job {
    Index* values;
    std::size_t count;
    cudaStream_t stream;
    WorkspaceAllocator allocator;
};

#if QUEST_COMPILE_HIP

/// A rocPRIM algorithm is called twice: with no memory, it only reports how much it needs.
template <typename Algorithm>
void runRocprim(const char* action, Job& job, const Algorithm& algorithm) {
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes), action);
    check(algorithm(job.allocator.allocate(bytes), bytes), action);
}

void scan(Job& job) {
    runRocprim("scan", job, [&](void* memory, std::size_t& bytes) {
        return rocprim::inclusive_scan(memory, bytes, job.values, job.values, job.count, rocprim::plus<Index>(),
                                       job.stream);
    });
}

/// rocPRIM's radix sort cannot work in place, and at these sizes it falls back on a merge sort anyway.
void sort(Job& job) {
    runRocprim("sort", job, [&](void* memory, std::size_t& bytes) {
        return rocprim::merge_sort(memory, bytes, job.values, job.values, job.count, rocprim::less<Index>(),
                                   job.stream);
    });
}

#else

template <typename Algorithm>
void runThrust(const char* action, Job& job, const Algorithm& algorithm) {
    try {
        algorithm(thrust::device(job.allocator).on(job.stream));
    } catch (const thrust::system_error& error) {
        throw DeviceError(std::string("The GPU failed to ") + action + ": " + error.what() + ".");
    }
}

void scan(Job& job) {
    runThrust("scan", job, [&](const auto& policy) {
        thrust::inclusive_scan(policy, job.values, job.values + job.count, job.values);
    });
}

void sort(Job& job) {
    runThrust("sort", job, [&](const auto& policy) { thrust::sort(policy, job.values, job.values + job.count); });
}

#endif

void run(void (*algorithm)(Job&), const KernelInfo& info, const Work& work, Stream& stream, Index* values, Index count,
         kernels::Workspace workspace) {
    const DeviceScope scope(stream.ordinal());
    Job job{values, static_cast<std::size_t>(count), stream.handle(), WorkspaceAllocator(workspace)};
    // The library chooses its own block size, which is not known.
    launch({info, Device::gpu, work, 0, stream.handle()}, [&] { algorithm(job); });
}

}  // namespace

/// A sort needs a second array, and counters that take a fraction of a third.
std::size_t sortingWorkspaceBytes(Index count) { return 2 * sizeof(Index) * count + (std::size_t{1} << 20); }

void scanOn(Stream& stream, Index* values, Index count, kernels::Workspace workspace) {
    run(scan, {"quest::scan", Pattern::scan}, kernels::workOfScan(count), stream, values, count, workspace);
}

void sortOn(Stream& stream, Index* values, Index count, kernels::Workspace workspace) {
    // A radix sort counts the digits, and then moves the values once for each of their bytes.
    const Work each{sizeof(Index), 0, sizeof(Index) * sizeof(Index)};
    run(sort, {"quest::sort"}, kernels::workOfLoop(each, count), stream, values, count, workspace);
}

}  // namespace quest::gpu
