/** @file
 * The GPU vendor's runtime and intrinsics. No other file includes a vendor header, apart from Thrust.
 */
#pragma once

#include <cuda_runtime.h>

#include "core/base/amplitude.hpp"

namespace quest::gpu {

inline constexpr const char* platformName = "CUDA";
inline constexpr const char* architecturesOption = "CMAKE_CUDA_ARCHITECTURES";

/// The most threads in a block on any platform. A kernel must run with this many, or have a variant that does.
inline constexpr int maxBlockSize = 1024;

/// Blocks up to this size get 168 registers a thread, of a multiprocessor's 65,536. The largest get 64.
inline constexpr int roomyBlockSize = 384;

#ifdef __CUDACC__

/// A block's size is always a multiple of this.
inline constexpr int warpWidth = 32;

/// The value that lane `source` of this warp holds. Every lane must call it.
template <typename T>
__device__ __forceinline__ T readLane(T value, int source) {
    return __shfl_sync(~0U, value, source);
}

__device__ __forceinline__ void synchroniseWarp() { __syncwarp(); }

/// Asks for a line of global memory to be brought into the first-level cache.
__device__ __forceinline__ void prefetchLine(const void* address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

/// Starts copying an amplitude from global to shared memory, past the registers where the GPU can.
template <typename T>
__device__ __forceinline__ void startCopyToShared(Amplitude<T>* destination, const Amplitude<T>* source) {
#if __CUDA_ARCH__ >= 800
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(destination));
    if constexpr (sizeof(Amplitude<T>) == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(source) : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(address), "l"(source) : "memory");
#else
    *destination = *source;
#endif
}

/// Waits for this thread's copies. Other threads see them after a barrier.
__device__ __forceinline__ void finishCopiesToShared() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// d = a * b + c on the tensor cores, for a 16x16 a and a 16x8 b spread over a warp as tensor_stage.hpp says.
__device__ __forceinline__ void tensorMultiplyAdd(double (&d)[4], const double (&a)[8], const double (&b)[4],
                                                  const double (&c)[4]) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11}, "
        "{%12,%13,%14,%15}, {%16,%17,%18,%19};"
        : "=d"(d[0]), "=d"(d[1]), "=d"(d[2]), "=d"(d[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]), "d"(a[7]), "d"(b[0]), "d"(b[1]),
          "d"(b[2]), "d"(b[3]), "d"(c[0]), "d"(c[1]), "d"(c[2]), "d"(c[3]));
#elif __CUDA_ARCH__ >= 800
    // Ampere has only the 8x8x4 shape, whose fragments tile the larger ones.
    for (int i = 0; i < 4; i++) d[i] = c[i];
    for (int k = 0; k < 4; k++)
        for (int half = 0; half < 2; half++)
            asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                         : "+d"(d[2 * half]), "+d"(d[2 * half + 1])
                         : "d"(a[2 * k + half]), "d"(b[k]));
#else
    // DeviceInfo::hasDoubleTensorCores is false for such code, so it is never launched.
    (void)d, (void)a, (void)b, (void)c;
    __trap();
#endif
}

#endif

}  // namespace quest::gpu
