/** @file
 * Finds the GPUs, and checks that this library can run on them.
 */
#include <string>

#include "core/backend/backends.hpp"
#include "core/backend/gpu_choice.hpp"
#include "gpu/runtime/device.hpp"

namespace quest::gpu {

namespace {

/// Never launched. All kernels are built for the same architectures, so this kernel's attributes tell whether
/// they can run.
__global__ void sampleKernel() {}

cudaError_t readCode(cudaFuncAttributes& code) {
    return cudaFuncGetAttributes(&code, reinterpret_cast<const void*>(sampleKernel));
}

DeviceInfo describeDevice() {
    const DeviceScope scope;
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal()), "describe itself");
    cudaFuncAttributes code{};
    check(readCode(code), "load the library's kernels");

    DeviceInfo info;
    info.name = properties.name;
    info.architecture = architectureOf(properties);
    info.warpSize = properties.warpSize;
    info.maxThreadsPerBlock = properties.maxThreadsPerBlock;
    info.numMultiprocessors = properties.multiProcessorCount;
    info.maxSharedBytesPerBlock = maxSharedBytesOf(properties);
    info.totalBytes = properties.totalGlobalMem;
    info.hasDoubleTensorCores = hasFastDoubleTensorCores(properties, code);
    info.hasClusters = hasClusters(properties, code);
    const MultiplyAddRates rates = multiplyAddRatesOf(properties);
    info.multiplyAdds = {rates[0], rates[1], rates[2]};
    return info;
}

std::string explain(cudaError_t status, const cudaDeviceProp& properties) {
    if (status == cudaErrorMemoryAllocation) return "is full";
    if (meansHeldByAnother(status)) return "is held by another process";
    if (meansNoCodeForDevice(status))
        return "is of a kind (" + std::string(properties.name) + ", " + architectureOf(properties) +
               ") for which this library holds no code; rebuild it with -D" + architecturesOption + "=" +
               buildTargetOf(properties);
    return std::string("failed to start: ") + cudaGetErrorString(status);
}

class VendorRuntime final : public Runtime {
public:
    std::optional<std::string> whyNoneVisible() override {
        const std::string none = std::string("no ") + platformName;
        if (lacksDriver()) return none + " driver is installed";
        int count = 0;
        const cudaError_t status = cudaGetDeviceCount(&count);
        if (!succeeds(status) && status != cudaErrorNoDevice) return cudaGetErrorString(status);
        if (count == 0) return none + " device is visible";
        return std::nullopt;
    }

    int numVisible() override {
        int count = 0;
        return succeeds(cudaGetDeviceCount(&count)) ? count : 0;
    }

    int current() override {
        int number = 0;
        return succeeds(cudaGetDevice(&number)) ? number : 0;
    }

    Status probe(int number) override {
        cudaDeviceProp properties{};
        cudaFuncAttributes code{};
        Status found;
        std::size_t totalBytes = 0;
        const DeviceScope scope(number);
        cudaError_t status = scope.status();
        if (succeeds(status)) status = cudaGetDeviceProperties(&properties, number);
        if (succeeds(status)) status = cudaMemGetInfo(&found.freeBytes, &totalBytes);
        if (succeeds(status)) status = readCode(code);
        if (!succeeds(status)) found.whyUnusable = explain(status, properties);
        found.model = properties.name;
        return found;
    }
};

}  // namespace

const char* platform() { return platformName; }

/// Never destroyed, so that a program may use the library from its own static destructors.
Runtime& runtime() {
    static Runtime& instance = *new VendorRuntime;
    return instance;
}

const DeviceInfo& device() {
    static const DeviceInfo info = describeDevice();
    return info;
}

}  // namespace quest::gpu
