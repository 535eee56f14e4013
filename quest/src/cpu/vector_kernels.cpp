// The gate and tile kernels. Highway compiles this file once for each instruction set, and picks one at run time.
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

void findKernels(KernelSet<float>& fp32, KernelSet<double>& fp64, const char*& name) {
    fp32 = scalarKernels<float>();
    fp64 = scalarKernels<double>();
    name = "scalar";
}

#else

void findKernels(KernelSet<float>& fp32, KernelSet<double>& fp64, const char*& name) {
    fp32 = {TileRunner<HighwayLanes<float> >::kernels(), VectorGateKernels<HighwayLanes<float> >::run};
    fp64 = {TileRunner<HighwayLanes<double> >::kernels(), VectorGateKernels<HighwayLanes<double> >::run};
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
    Target() { HWY_DYNAMIC_DISPATCH(findKernels)(fp32, fp64, name); }

    KernelSet<float> fp32;
    KernelSet<double> fp64;
    const char* name = nullptr;
};

}  // namespace

template <>
KernelSet<float> vectorKernels() {
    return Target().fp32;
}

template <>
KernelSet<double> vectorKernels() {
    return Target().fp64;
}

std::string simdTarget() { return Target().name; }

}  // namespace quest::cpu
#endif
