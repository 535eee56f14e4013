/** @file
 * Measures the GPU's roofline. These kernels bypass the launch hook and the settings, since they describe the hardware.
 */
#include <algorithm>

#include "core/backend/backends.hpp"
#include "gpu/runtime/device.hpp"

namespace quest::gpu {

namespace {

constexpr int blockSize = 256;
constexpr int numChains = 8;
constexpr int numRounds = 2048;
constexpr int itemsPerThread = 4;

/// Just after large arrays have been freed, the first runs can be a sixth slower.
constexpr int numTrafficRuns = 32;

__global__ void measureTraffic(Amplitude<double>* values, double factor) {
    Amplitude<double>* const own = values + std::size_t{blockIdx.x} * blockSize * itemsPerThread + threadIdx.x;
    Amplitude<double> loaded[itemsPerThread];
    for (int k = 0; k < itemsPerThread; k++) loaded[k] = own[k * blockSize];
    for (int k = 0; k < itemsPerThread; k++) own[k * blockSize] = factor * loaded[k];
}

template <typename T>
__global__ void measureArithmetic(T* results, T factor) {
    T chains[numChains];
    for (int k = 0; k < numChains; k++) chains[k] = static_cast<T>(threadIdx.x + k);
#pragma unroll 16
    for (int round = 0; round < numRounds; round++)
        for (T& chain : chains) chain = chain * factor + factor;
    for (const T chain : chains) results[threadIdx.x] += chain;
}

/// The best of some runs, in threads per second.
template <typename Element, typename T>
double rateOf(void (*kernel)(Element*, T), std::size_t numBlocks, std::byte* memory, int numRuns = 4) {
    double best = 0;
    for (int run = 0; run < numRuns; run++) {
        const Timestamp start = takeTimestamp(nullptr);
        kernel<<<static_cast<unsigned>(numBlocks), blockSize>>>(reinterpret_cast<Element*>(memory), T{0.5});
        check(cudaGetLastError(), "measure its peak rates");
        best =
            std::max(best, static_cast<double>(numBlocks * blockSize) / secondsBetween(start, takeTimestamp(nullptr)));
    }
    return best;
}

#if QUEST_TENSOR_KERNELS

__global__ void measureTensorCores(double* results, double factor) {
    const double a[8] = {factor, factor, factor, factor, factor, factor, factor, factor};
    const double b[4] = {factor, factor, factor, factor};
    double chains[numChains][4];
    for (int k = 0; k < numChains; k++)
        for (double& sum : chains[k]) sum = k;
    for (int round = 0; round < numRounds / numChains; round++)
        for (auto& chain : chains) tensorMultiplyAdd(chain, a, b, chain);
    for (const auto& chain : chains) results[threadIdx.x] += chain[0] + chain[1] + chain[2] + chain[3];
}

double tensorFlopsPerSecond(std::size_t numBlocks, std::byte* memory) {
    constexpr double flopsPerThread = 2.0 * 16 * 8 * 16 * numRounds / warpWidth;
    return device().hasDoubleTensorCores ? flopsPerThread * rateOf(measureTensorCores, numBlocks, memory) : 0;
}

#else

double tensorFlopsPerSecond(std::size_t /*numBlocks*/, std::byte* /*memory*/) { return 0; }

#endif

}  // namespace

PeakRates measurePeakRates() {
    const DeviceScope scope;
    constexpr std::size_t bytesPerThread = itemsPerThread * sizeof(Amplitude<double>);
    const std::size_t bytes = std::min(std::size_t{2} << 30, freeBytes() / 2);
    const Memory memory = deviceMemory(bytes, "quest::peakRates");
    check(cudaMemset(memory.get(), 1, bytes), "fill memory");

    const std::size_t numBlocks = std::size_t{32} * device().numMultiprocessors;
    constexpr double flopsPerThread = 2.0 * numChains * numRounds;
    return {
        2 * bytesPerThread * rateOf(measureTraffic, bytes / bytesPerThread / blockSize, memory.get(), numTrafficRuns),
        {flopsPerThread * rateOf(measureArithmetic<double>, numBlocks, memory.get()),
         flopsPerThread * rateOf(measureArithmetic<float>, numBlocks, memory.get()),
         tensorFlopsPerSecond(numBlocks, memory.get())}};
}

}  // namespace quest::gpu
