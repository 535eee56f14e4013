// Highway compiles this file once for each instruction set, and picks among them at run time.
#include "cpu/simd/targets.hpp"

#include "cpu/kernel_set.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/vector_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "core/backend/backends.hpp"
#include "cpu/eager/vector_gate_kernels-inl.hpp"
#include "cpu/simd/highway_lanes-inl.hpp"
#include "cpu/tile/tile_kernels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

#if !QUEST_CPU_HAS_VECTORS

void findKernels(KernelSet<float>& single, KernelSet<double>& twice, const char*& name) {
    single = scalarKernels<float>();
    twice = scalarKernels<double>();
    name = "scalar";
}

#else

void findKernels(KernelSet<float>& single, KernelSet<double>& twice, const char*& name) {
    single = {TileRunner<HighwayLanes<float> >::kernels(), VectorGateKernels<HighwayLanes<float> >::run};
    twice = {TileRunner<HighwayLanes<double> >::kernels(), VectorGateKernels<HighwayLanes<double> >::run};
    name = HWY_TARGET == HWY_AVX3 ? "AVX-512" : HWY_TARGET == HWY_AVX2 ? "AVX2" : "NEON";
}

#endif

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quest::cpu {

namespace {

HWY_EXPORT(findKernels);

struct Target {
    Target() { HWY_DYNAMIC_DISPATCH(findKernels)(single, twice, name); }

    KernelSet<float> single;
    KernelSet<double> twice;
    const char* name = nullptr;
};

}  // namespace

template <>
KernelSet<float> vectorKernels() {
    return Target().single;
}

template <>
KernelSet<double> vectorKernels() {
    return Target().twice;
}

std::string simdTarget() { return Target().name; }

}  // namespace quest::cpu
#endif
