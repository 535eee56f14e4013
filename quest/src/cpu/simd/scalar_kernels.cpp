#include "cpu/simd/targets.hpp"

#include "cpu/simd/portable_lanes.hpp"
#include "cpu/tile/tile_kernels-inl.hpp"

namespace quest::cpu {

template <typename T>
KernelSet<T> scalarKernels() {
    return {HWY_NAMESPACE::TileRunner<PortableLanes<T, 1>>::kernels(), nullptr};
}

template KernelSet<float> scalarKernels();
template KernelSet<double> scalarKernels();
#if QUEST_FLOAT_PRECISION == 4
template KernelSet<long double> scalarKernels();
#endif

}  // namespace quest::cpu
