// Highway compiles this file once for each instruction set, and picks among them at run time.
#include "cpu/simd/targets.hpp"

#include <cmath>

#include "cpu/batch/program.hpp"
#include "cpu/simd/portable_lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/batch/group_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "cpu/batch/group_kernel-inl.hpp"
#include "cpu/simd/highway_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

#if QUEST_CPU_HAS_VECTORS

using GroupLanes = HighwayLanes<double>;

void findSines(const double* angles, double* cosines, double* sines) {
    // Highway's functions are accurate only this far. The standard library's serve the lanes that lie beyond.
    constexpr double maxVectorAngle = 39000;
    const GroupLanes::Tag tag;
    const auto given = hn::Load(tag, angles);
    const auto isInRange = hn::Le(hn::Abs(given), hn::Set(tag, maxVectorAngle));
    const auto inRange = hn::IfThenElseZero(isInRange, given);
    hn::Store(hn::Cos(tag, inRange), tag, cosines);
    hn::Store(hn::Sin(tag, inRange), tag, sines);
    if (hn::AllTrue(tag, isInRange)) return;
    for (int lane = 0; lane < GroupLanes::count; lane++) {
        if (std::abs(angles[lane]) <= maxVectorAngle) continue;
        cosines[lane] = std::cos(angles[lane]);
        sines[lane] = std::sin(angles[lane]);
    }
}

#else

using GroupLanes = PortableLanes<double, 1>;

void findSines(const double* angles, double* cosines, double* sines) {
    *cosines = std::cos(*angles);
    *sines = std::sin(*angles);
}

#endif

void runGroup(const batch::Program& program, const batch::Workspace& space) {
    for (std::size_t k = 0; k < program.angles.size() * GroupLanes::count; k += GroupLanes::count)
        findSines(space.halfAngles + k, space.cosines + k, space.sines + k);
    GroupRunner<GroupLanes>(program, space).run();
}

void findGroupKernel(batch::GroupKernel& kernel) { kernel = {GroupLanes::count, runGroup}; }

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quest::cpu {

namespace {

HWY_EXPORT(findGroupKernel);

}  // namespace

batch::GroupKernel batch::groupKernel() {
    GroupKernel kernel;
    HWY_DYNAMIC_DISPATCH(findGroupKernel)(kernel);
    return kernel;
}

}  // namespace quest::cpu
#endif
