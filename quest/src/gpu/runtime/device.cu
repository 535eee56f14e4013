/** @file
 * Finds the GPU, and checks that this library was built for it.
 */
#include <string>

#include "core/backend/backends.hpp"
#include "core/base/errors.hpp"
#include "gpu/runtime/device.hpp"

namespace quest::gpu {

namespace {

/// Never launched. All kernels are built for the same architectures, so this kernel's attributes tell whether
/// they can run.
__global__ void sampleKernel() {}

DeviceInfo describeDevice() {
    int number = 0;
    check(cudaGetDevice(&number), "name its device");
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, number), "describe itself");

    cudaFuncAttributes code{};
    const cudaError_t status = cudaFuncGetAttributes(&code, reinterpret_cast<const void*>(sampleKernel));
    if (meansNoCodeForDevice(status))
        throw DeviceError("This library holds no code that runs on the " + std::string(properties.name) + " (" +
                          architectureOf(properties) + "). Rebuild it with -D" + architecturesOption + "=" +
                          buildTargetOf(properties) + ", or start the environment without the GPU.");
    check(status, "load the library's kernels");

    DeviceInfo info;
    info.name = properties.name;
    info.architecture = architectureOf(properties);
    info.warpSize = properties.warpSize;
    info.maxThreadsPerBlock = properties.maxThreadsPerBlock;
    info.numMultiprocessors = properties.multiProcessorCount;
    info.maxSharedBytesPerBlock = maxSharedBytesOf(properties);
    info.totalBytes = properties.totalGlobalMem;
    info.hasDoubleTensorCores = hasFastDoubleTensorCores(properties, code);
    return info;
}

std::optional<std::string> findWhyUnavailable() {
    const std::string none = std::string("no ") + platformName;
    if (lacksDriver()) return none + " driver is installed";
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess && status != cudaErrorNoDevice) return cudaGetErrorString(status);
    if (count == 0) return none + " device is visible";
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
