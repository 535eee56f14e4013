#include "cpu/simd/targets.hpp"

#include "cpu/simd/portable_lanes.hpp"
#include "cpu/tile/tile_kernels-inl.hpp"

namespace quest::cpu {

template <typename T>
TileKernels<T> scalarTileKernels() {
    return HWY_NAMESPACE::TileRunner<PortableLanes<T, 1>>::kernels();
}

template TileKernels<float> scalarTileKernels();
template TileKernels<double> scalarTileKernels();
#if QUEST_FLOAT_PRECISION == 4
template TileKernels<long double> scalarTileKernels();
#endif

}  // namespace quest::cpu
