// Highway compiles this file once for each instruction set, and picks among them at run time.
#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/state/vector_tiles.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/simd/highway_lanes-inl.hpp"
#include "cpu/state/vector_butterflies-inl.hpp"
#include "cpu/state/vector_tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

void findTileFunctions([[maybe_unused]] TileFunctions& functions) {
#if QUEST_CPU_HAS_VECTORS
    using Doubles = HighwayLanes<double>;
    functions = {PauliTilesOnVectors<Doubles, float>::run,         PauliTilesOnVectors<Doubles, double>::run,
                 MultiplyTilesOnVectors<HighwayLanes<float>>::run, MultiplyTilesOnVectors<Doubles>::run,
                 PauliOverlapsOnVectors<Doubles, float>::run,      PauliOverlapsOnVectors<Doubles, double>::run,
                 ButterfliesOnVectors<Doubles, float>::run,        ButterfliesOnVectors<Doubles, double>::run,
                 ButterfliesOnVectors<Doubles, float>::runPair,    ButterfliesOnVectors<Doubles, double>::runPair};
#endif
}

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quest::cpu {

namespace {

HWY_EXPORT(findTileFunctions);

}  // namespace

TileFunctions vectorTileFunctions() {
    TileFunctions functions;
    HWY_DYNAMIC_DISPATCH(findTileFunctions)(functions);
    return functions;
}

}  // namespace quest::cpu
#endif
