// Measures the CPU's roofline. Highway compiles this file once for each instruction set, and picks among them.
#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/peak_rates.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "core/backend/backends.hpp"
#include "core/base/host_memory.hpp"
#include "cpu/host/machine.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Returns the FLOPs done. Twelve chains hide the latency of a multiply-add, and fit in the hardware registers.
template <typename T>
double multiplyAndAdd(T seed) {
    constexpr int numChains = 12;
    constexpr int numRounds = 1 << 20;
    const hn::ScalableTag<T> tag;
    const auto factor = hn::Set(tag, seed);
    const auto run = [&](auto... chains) HWY_ATTR {
        for (int round = 0; round < numRounds; round++) ((chains = hn::MulAdd(chains, factor, factor)), ...);
        return (hn::GetLane(chains) + ...);
    };
    const auto chain = [&](int k) HWY_ATTR { return hn::Iota(tag, seed * static_cast<T>(k)); };
    [[maybe_unused]] const volatile T kept = run(chain(0), chain(1), chain(2), chain(3), chain(4), chain(5), chain(6),
                                                 chain(7), chain(8), chain(9), chain(10), chain(11));
    return 2.0 * numChains * numRounds * static_cast<double>(hn::Lanes(tag));
}

double computeInPrecision(Arithmetic arithmetic, float seed) {
    using Wide = std::conditional_t<HWY_HAVE_FLOAT64, double, float>;
    return arithmetic == Arithmetic::fp32 ? multiplyAndAdd<float>(seed) : multiplyAndAdd<Wide>(seed);
}

/// Returns the bytes moved. One core keeps more requests in flight along several streams than along one.
double changeInPlace(float* values, Index count) {
    constexpr Index numStreams = 4;
    constexpr Index perLine = cacheLineBytes / sizeof(float);
    const hn::ScalableTag<float> tag;
    const Index length = count / numStreams / perLine * perLine;
    for (Index line = 0; line < length; line += perLine) {
        for (Index stream = 0; stream < numStreams; stream++) {
            float* const first = values + stream * length + line;
            __builtin_prefetch(
                values + stream * length + std::min<Index>(line + prefetchBytes / sizeof(float), length - 1), 1);
            for (float* place = first; place < first + perLine; place += hn::Lanes(tag))
                hn::StoreU(hn::Add(hn::LoadU(tag, place), hn::Set(tag, 1)), tag, place);
        }
    }
    return 2.0 * sizeof(float) * static_cast<double>(numStreams * length);
}

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quest::cpu {

namespace {

HWY_EXPORT(computeInPrecision);
HWY_EXPORT(changeInPlace);

/// The best rate of a few runs in which every thread calls `task`, which returns how much it did.
template <typename Task>
double rateOf(const Task& task) {
    const int count = numThreads();
    std::vector<double> amounts(count);
    double best = 0;
    for (int run = 0; run < 4; run++) {
        const auto start = std::chrono::steady_clock::now();
        forEachShare(count, [&](Share share) { amounts[share.index] = task(share); });
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        best = std::max(best, amounts[0] * count / elapsed.count());
    }
    return best;
}

}  // namespace

PeakRates measurePeakRates() {
    // This is well beyond a thread's part of the last-level cache.
    const Index floatsPerThread = powerOfTwo(numThreads() <= 4 ? 25 : 23);
    const HostMemory memory(numThreads() * floatsPerThread * sizeof(float), HostMemory::Use::whole);
    const auto flopsIn = [](Arithmetic arithmetic) {
        return rateOf([&](Share /*share*/) { return HWY_DYNAMIC_DISPATCH(computeInPrecision)(arithmetic, 0.5F); });
    };
    const double bytesPerSecond = rateOf([&](Share share) {
        return HWY_DYNAMIC_DISPATCH(changeInPlace)(static_cast<float*>(memory.data()) + share.index * floatsPerThread,
                                                   floatsPerThread);
    });
    return {bytesPerSecond, {flopsIn(Arithmetic::fp64), flopsIn(Arithmetic::fp32), 0}};
}

}  // namespace quest::cpu
#endif
