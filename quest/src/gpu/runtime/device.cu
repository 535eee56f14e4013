/** @file
 * Finds the GPU, and checks that this library was built for it.
 */
#include <string>

#include "core/backend/backends.hpp"
#include "core/base/errors.hpp"
#include "gpu/runtime/check.hpp"

namespace quest::gpu {

namespace {

/// Never launched. All kernels are built for the same architectures, so this one speaks for them.
__global__ void sampleKernel() {}

/// Only data-centre chips, whose minor version is 0, have tensor cores that beat their own double-precision units.
bool hasFastDoubleTensorCores(const cudaDeviceProp& properties, const cudaFuncAttributes& code) {
    return code.ptxVersion >= 80 && properties.minor == 0 && properties.major >= 8 && properties.major <= 10;
}

DeviceInfo describeDevice() {
    int number = 0;
    check(cudaGetDevice(&number), "name its device");
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, number), "describe itself");
    const std::string capability = std::to_string(10 * properties.major + properties.minor);

    cudaFuncAttributes code{};
    const cudaError_t status = cudaFuncGetAttributes(&code, sampleKernel);
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
        status == cudaErrorUnsupportedPtxVersion)
        throw DeviceError("This library holds no code that runs on the " + std::string(properties.name) + " (sm_" +
                          capability + "). Rebuild it with -D" + architecturesOption + "=" + capability +
                          ", or start the environment without the GPU.");
    check(status, "load the library's kernels");

    DeviceInfo info;
    info.name = properties.name;
    info.architecture = "sm_" + capability;
    info.warpSize = properties.warpSize;
    info.maxThreadsPerBlock = properties.maxThreadsPerBlock;
    info.numMultiprocessors = properties.multiProcessorCount;
    info.maxSharedBytesPerBlock = properties.sharedMemPerBlockOptin;
    info.totalBytes = properties.totalGlobalMem;
    info.hasDoubleTensorCores = hasFastDoubleTensorCores(properties, code);
    return info;
}

std::optional<std::string> findWhyUnavailable() {
    int driverVersion = 0;
    if (cudaDriverGetVersion(&driverVersion) == cudaSuccess && driverVersion == 0) return "no CUDA driver is installed";
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) return cudaGetErrorString(status);
    if (count == 0) return "no CUDA device is visible";
    return std::nullopt;
}

}  // namespace

const char* platform() { return platformName; }

std::optional<std::string> whyUnavailable() {
    static const std::optional<std::string> reason = findWhyUnavailable();
    return reason;
}

const DeviceInfo& device() {
    static const DeviceInfo info = describeDevice();
    return info;
}

}  // namespace quest::gpu
