#include "cpu/simd/targets.hpp"

#include <hwy/targets.h>

#include <catch2/catch.hpp>

#include "core/backend/backends.hpp"
#include "cpu/eager/vector_gate_kernels-inl.hpp"
#include "cpu/simd/portable_lanes.hpp"
#include "cpu/store.hpp"
#include "cpu/tile/tile_kernels-inl.hpp"
#include "support/matchers.hpp"
#include "variants.hpp"

namespace quest::test {

namespace {

template <typename T>
StoreVariant variantWith(const std::string& name, const cpu::KernelSet<T>& kernels) {
    constexpr bool isSingle = std::is_same_v<T, float>;
    return {name + (isSingle ? ", float" : ", double"), isSingle ? Precision::fp32 : Precision::fp64,
            [kernels](const StoreSpec& spec) { return cpu::makeStoreWith(spec, kernels); }};
}

template <typename T, int numBytes>
StoreVariant emulatedVariant() {
    using Lanes = cpu::PortableLanes<T, numBytes / sizeof(T)>;
    namespace kernels = cpu::HWY_NAMESPACE;
    return variantWith<T>("emulated " + std::to_string(8 * numBytes) + " bits",
                          {kernels::TileRunner<Lanes>::kernels(), kernels::VectorGateKernels<Lanes>::run});
}

std::vector<StoreVariant> findVariants() {
    std::vector<StoreVariant> variants{emulatedVariant<float, 64>(), emulatedVariant<double, 16>()};
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        variants.push_back(variantWith(cpu::simdTarget(), cpu::vectorKernels<float>()));
        variants.push_back(variantWith(cpu::simdTarget(), cpu::vectorKernels<double>()));
    }
    hwy::SetSupportedTargetsForTest(0);
    if (nativePrecision == Precision::extended) variants.push_back({"long double", nativePrecision, cpu::makeStore});
    return variants;
}

}  // namespace

const std::vector<StoreVariant>& storeVariants() {
    static const std::vector<StoreVariant> variants = findVariants();
    return variants;
}

std::unique_ptr<Store> StoreVariant::holding(const oracle::Vector& amps, bool isMultithreaded) const {
    std::unique_ptr<Store> store = make({highestBit(amps.size()), precision, Device::cpu, isMultithreaded});
    setContents(*store, amps);
    return store;
}

void requireOnEveryVariant(const oracle::Vector& before, const std::function<void(Store&)>& change,
                           const oracle::Vector& after) {
    const ScopedSetting threads(Setting::cpuThreads, 3);
    for (const StoreVariant& variant : storeVariants()) {
        for (const bool isMultithreaded : {false, true}) {
            CAPTURE(variant.name, isMultithreaded);
            const std::unique_ptr<Store> store = variant.holding(before, isMultithreaded);
            change(*store);
            requireClose(contentsOf(*store), after, toleranceOf(variant.precision));
        }
    }
}

}  // namespace quest::test
