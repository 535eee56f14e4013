/** @file
 * All that differs between CUDA and HIP. Other files use CUDA's names, and include no vendor header, apart from the
 * libraries that scan and sort, which are slow to compile.
 */
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "core/base/amplitude.hpp"

#if !QUEST_COMPILE_HIP
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#elif defined(__HIP__)
#include <hip/hip_runtime.h>
#else
#include <hip/hip_runtime_api.h>
#endif

/// Whether the kernels for tensor cores, tensor_*.cu, are built. No other kernel assumes a warp's width.
#define QUEST_TENSOR_KERNELS (QUEST_COMPILE_HIP == 0)

namespace quest::gpu {

/// The most threads in a block on any platform. A kernel must run with this many, or have a variant that does.
inline constexpr int maxBlockSize = 1024;

/// The size of a kernel's arguments that every GPU accepts, less the hidden arguments that HIP adds.
inline constexpr std::size_t maxArgumentBytes = 4096 - (QUEST_COMPILE_HIP != 0 ? 256 : 0);

/// Blocks up to this size get 168 registers a thread, of a multiprocessor's 65,536. The largest blocks get 64.
inline constexpr int maxHighRegisterBlockSize = 384;

struct LaunchShape {
    unsigned numBlocks, blocksPerCluster, blockSize;
    std::size_t sharedBytes;
};

/// For each multiprocessor and clock: in single precision, in double, and in double on tensor cores.
using MultiplyAddRates = std::array<int, 3>;

}  // namespace quest::gpu

#if QUEST_COMPILE_HIP

#define cudaDeviceCanAccessPeer hipDeviceCanAccessPeer
#define cudaDeviceEnablePeerAccess hipDeviceEnablePeerAccess
#define cudaDeviceProp hipDeviceProp_t
#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaErrorCudartUnloading hipErrorDeinitialized
#define cudaErrorMemoryAllocation hipErrorOutOfMemory
#define cudaErrorNoDevice hipErrorNoDevice
#define cudaErrorNotReady hipErrorNotReady
#define cudaErrorPeerAccessAlreadyEnabled hipErrorPeerAccessAlreadyEnabled
#define cudaError_t hipError_t
#define cudaEventCreateWithFlags hipEventCreateWithFlags
#define cudaEventDefault hipEventDefault
#define cudaEventDestroy hipEventDestroy
#define cudaEventDisableTiming hipEventDisableTiming
#define cudaEventElapsedTime hipEventElapsedTime
#define cudaEventQuery hipEventQuery
#define cudaEventRecord hipEventRecord
#define cudaEventSynchronize hipEventSynchronize
#define cudaEvent_t hipEvent_t
#define cudaFree hipFree
#define cudaFreeHost hipHostFree
#define cudaFuncAttributeMaxDynamicSharedMemorySize hipFuncAttributeMaxDynamicSharedMemorySize
#define cudaFuncAttributes hipFuncAttributes
#define cudaFuncGetAttributes hipFuncGetAttributes
#define cudaFuncSetAttribute hipFuncSetAttribute
#define cudaGetDevice hipGetDevice
#define cudaGetDeviceCount hipGetDeviceCount
#define cudaGetDeviceProperties hipGetDeviceProperties
#define cudaGetErrorName hipGetErrorName
#define cudaGetErrorString hipGetErrorString
#define cudaGetLastError hipGetLastError
#define cudaHostRegister hipHostRegister
#define cudaHostRegisterPortable hipHostRegisterPortable
#define cudaHostUnregister hipHostUnregister
#define cudaIpcCloseMemHandle hipIpcCloseMemHandle
#define cudaIpcGetMemHandle hipIpcGetMemHandle
#define cudaIpcMemHandle_t hipIpcMemHandle_t
#define cudaIpcMemLazyEnablePeerAccess hipIpcMemLazyEnablePeerAccess
#define cudaIpcOpenMemHandle hipIpcOpenMemHandle
#define cudaMalloc hipMalloc
#define cudaMallocHost hipHostMalloc
#define cudaMemGetInfo hipMemGetInfo
#define cudaMemcpy hipMemcpy
#define cudaMemcpyAsync hipMemcpyAsync
#define cudaMemcpyDefault hipMemcpyDefault
#define cudaMemcpyHostToDevice hipMemcpyHostToDevice
#define cudaMemset hipMemset
#define cudaOccupancyMaxActiveBlocksPerMultiprocessor hipOccupancyMaxActiveBlocksPerMultiprocessor
#define cudaSetDevice hipSetDevice
#define cudaStreamCreate hipStreamCreate
#define cudaStreamDestroy hipStreamDestroy
#define cudaStreamSynchronize hipStreamSynchronize
#define cudaStreamWaitEvent hipStreamWaitEvent
#define cudaStream_t hipStream_t
#define cudaSuccess hipSuccess

// HIP reads a kernel's arguments in place without this attribute.
#ifndef __grid_constant__
#define __grid_constant__
#endif

namespace quest::gpu {

inline constexpr const char* platformName = "HIP";
inline constexpr const char* architecturesOption = "CMAKE_HIP_ARCHITECTURES";

/// Selecting a device costs nothing, so the driver's contexts are not needed.
inline constexpr const char* driverLibrary = nullptr;

/// The runtime reports a missing driver as a missing device.
inline bool lacksDriver() { return false; }

/// Such as "gfx90a", without the features that follow it, as in "gfx90a:sramecc+:xnack-".
inline std::string architectureOf(const hipDeviceProp_t& properties) {
    const std::string name = properties.gcnArchName;
    return name.substr(0, name.find(':'));
}

/// The value of architecturesOption that builds for this GPU.
inline std::string buildTargetOf(const hipDeviceProp_t& properties) { return architectureOf(properties); }

inline std::size_t maxSharedBytesOf(const hipDeviceProp_t& properties) { return properties.sharedMemPerBlock; }

inline bool hasFastDoubleTensorCores(const hipDeviceProp_t& /*properties*/, const hipFuncAttributes& /*code*/) {
    return false;
}

inline bool hasClusters(const hipDeviceProp_t& /*properties*/, const hipFuncAttributes& /*code*/) { return false; }

/// The data-centre chips are those whose wavefronts have 64 lanes.
inline MultiplyAddRates multiplyAddRatesOf(const hipDeviceProp_t& properties) {
    return properties.warpSize == 64 ? MultiplyAddRates{64, 64, 64} : MultiplyAddRates{128, 4, 4};
}

inline hipError_t launchInClusters(const void* kernel, const LaunchShape& shape, void** arguments, hipStream_t stream) {
    return hipLaunchKernel(kernel, dim3(shape.numBlocks), dim3(shape.blockSize), arguments, shape.sharedBytes, stream);
}

inline bool meansNoCodeForDevice(hipError_t status) {
    return status == hipErrorNoBinaryForGpu || status == hipErrorInvalidDeviceFunction ||
           status == hipErrorInvalidImage || status == hipErrorInvalidKernelFile ||
           status == hipErrorSharedObjectInitFailed;
}

inline bool meansHeldByAnother(hipError_t status) { return status == hipErrorContextAlreadyInUse; }

using Uuid = hipUUID;
inline hipError_t readUuid(Uuid& uuid, int device) { return hipDeviceGetUuid(&uuid, device); }

/// Ranges are for NVIDIA's profilers.
inline void pushVendorRange(const char* /*name*/) {}
inline void popVendorRange() {}

#ifdef __HIP__

template <typename T>
__device__ __forceinline__ void startCopyToShared(Amplitude<T>* destination, const Amplitude<T>* source) {
    *destination = *source;
}

__device__ __forceinline__ void finishCopiesToShared() {}

__device__ __forceinline__ unsigned threadNumber() { return threadIdx.x; }

// Every cluster is one block.
__device__ __forceinline__ void arriveInCluster() {}
__device__ __forceinline__ void waitForCluster() {}
__device__ __forceinline__ void synchroniseCluster() { __syncthreads(); }

template <typename T>
__device__ __forceinline__ T* sharedMemoryOf(unsigned /*blockInCluster*/, T* own) {
    return own;
}

/// The value of the lane whose number is this lane's XOR `distance`. Every lane of the warp must call it.
__device__ __forceinline__ double exchangeAcross(double value, int distance) { return __shfl_xor(value, distance); }

#endif

}  // namespace quest::gpu

#else

namespace quest::gpu {

inline constexpr const char* platformName = "CUDA";
inline constexpr const char* architecturesOption = "CMAKE_CUDA_ARCHITECTURES";
inline constexpr const char* driverLibrary = "libcuda.so.1";

inline bool lacksDriver() {
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess && version == 0;
}

inline std::string buildTargetOf(const cudaDeviceProp& properties) {
    return std::to_string(10 * properties.major + properties.minor);
}

inline std::string architectureOf(const cudaDeviceProp& properties) { return "sm_" + buildTargetOf(properties); }

inline std::size_t maxSharedBytesOf(const cudaDeviceProp& properties) { return properties.sharedMemPerBlockOptin; }

/// Only data-centre chips, whose minor version is 0, have many double-precision units. The tensor cores of an A100 or
/// H100 are twice as fast as those, and a B200's are not.
inline MultiplyAddRates multiplyAddRatesOf(const cudaDeviceProp& properties) {
    if (properties.minor != 0 || properties.major > 10) return {properties.major < 8 ? 64 : 128, 2, 2};
    if (properties.major <= 8) return {64, 32, 64};
    return {128, 64, properties.major == 9 ? 128 : 64};
}

inline bool hasFastDoubleTensorCores(const cudaDeviceProp& properties, const cudaFuncAttributes& code) {
    return code.ptxVersion >= 80 && multiplyAddRatesOf(properties)[2] >= 64;
}

inline bool hasClusters(const cudaDeviceProp& properties, const cudaFuncAttributes& code) {
    return code.ptxVersion >= 90 && properties.clusterLaunch != 0;
}

inline cudaError_t launchInClusters(const void* kernel, const LaunchShape& shape, void** arguments,
                                    cudaStream_t stream) {
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {shape.blocksPerCluster, 1, 1};
    const cudaLaunchConfig_t config{dim3(shape.numBlocks),
                                    dim3(shape.blockSize),
                                    shape.sharedBytes,
                                    stream,
                                    &cluster,
                                    shape.blocksPerCluster > 1 ? 1U : 0U};
    return cudaLaunchKernelExC(&config, kernel, arguments);
}

inline bool meansNoCodeForDevice(cudaError_t status) {
    return status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
           status == cudaErrorUnsupportedPtxVersion;
}

inline bool meansHeldByAnother(cudaError_t status) {
    return status == cudaErrorDevicesUnavailable || status == cudaErrorDeviceAlreadyInUse;
}

using Uuid = cudaUUID_t;
inline cudaError_t readUuid(Uuid& uuid, int device) {
    cudaDeviceProp properties{};
    const cudaError_t status = cudaGetDeviceProperties(&properties, device);
    uuid = properties.uuid;
    return status;
}

inline void pushVendorRange(const char* name) { nvtxRangePushA(name); }
inline void popVendorRange() { nvtxRangePop(); }

#ifdef __CUDACC__

/// A block's size is always a multiple of this.
inline constexpr int warpWidth = 32;

/// threadIdx.x, which the compiler must read here. It would otherwise keep all that follows from it in registers
/// across a kernel's outer loop, which usually runs once.
__device__ __forceinline__ unsigned threadNumber() {
    unsigned number = 0;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(number));
    return number;
}

/// The value that lane `source` of this warp holds. Every lane must call it.
template <typename T>
__device__ __forceinline__ T readLane(T value, int source) {
    return __shfl_sync(~0U, value, source);
}

/// The value of the lane whose number is this lane's XOR `distance`. Every lane of the warp must call it.
__device__ __forceinline__ double exchangeAcross(double value, int distance) {
    return __shfl_xor_sync(~0U, value, distance);
}

__device__ __forceinline__ void synchroniseWarp() { __syncwarp(); }

/// Asks for a line of global memory to be brought into the first-level cache.
__device__ __forceinline__ void prefetchLine(const void* address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

/// Starts copying an amplitude from global to shared memory, bypassing the registers if the GPU can.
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

// Code for a GPU without clusters is launched with one block in each, and never calls these.

/// The halves of a barrier for all the threads of a cluster. Arriving does not publish a thread's stores.
__device__ __forceinline__ void arriveInCluster() {
#if __CUDA_ARCH__ >= 900
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
#endif
}

__device__ __forceinline__ void waitForCluster() {
#if __CUDA_ARCH__ >= 900
    asm volatile("barrier.cluster.wait;" ::: "memory");
#endif
}

/// A whole barrier, which does.
__device__ __forceinline__ void synchroniseCluster() {
#if __CUDA_ARCH__ >= 900
    asm volatile("barrier.cluster.arrive.release;" ::: "memory");
#endif
    waitForCluster();
}

/// The same place in the shared memory of another block.
template <typename T>
__device__ __forceinline__ T* sharedMemoryOf([[maybe_unused]] unsigned blockInCluster, T* own) {
#if __CUDA_ARCH__ >= 900
    return static_cast<T*>(__cluster_map_shared_rank(own, blockInCluster));
#else
    return own;
#endif
}

/// tensorMultiplyAdd for Ampere, which has only the 8x8x4 shape. Its fragments tile the larger ones.
template <int N>
__device__ __forceinline__ void multiplyAddInPieces(double (&d)[4], const double (&a)[2 * N], const double (&b)[N],
                                                    const double (&c)[4]) {
#if __CUDA_ARCH__ >= 800
    for (int i = 0; i < 4; i++) d[i] = c[i];
    for (int k = 0; k < N; k++)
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
#else
    multiplyAddInPieces(d, a, b, c);
#endif
}

/// The same for a 16x8 a and an 8x8 b.
__device__ __forceinline__ void tensorMultiplyAdd(double (&d)[4], const double (&a)[4], const double (&b)[2],
                                                  const double (&c)[4]) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};"
        : "=d"(d[0]), "=d"(d[1]), "=d"(d[2]), "=d"(d[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]), "d"(c[0]), "d"(c[1]), "d"(c[2]), "d"(c[3]));
#else
    multiplyAddInPieces(d, a, b, c);
#endif
}

#endif

}  // namespace quest::gpu

#endif
