#include "gpu/runtime/check.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <new>
#include <tuple>

#include "core/base/errors.hpp"

namespace quest::gpu {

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

}  // namespace quest::gpu
