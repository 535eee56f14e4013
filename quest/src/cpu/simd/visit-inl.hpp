/** @file
 * The loop of every vector kernel. Highway includes this once for each target, so that a kernel's body can be inlined.
 */
#if defined(QUEST_CPU_VISIT) == defined(HWY_TARGET_TOGGLE)
#ifdef QUEST_CPU_VISIT
#undef QUEST_CPU_VISIT
#else
#define QUEST_CPU_VISIT
#endif

#include <hwy/highway.h>

#include "cpu/host/walk.hpp"

/// Follows the parameters of a lambda that is passed to `visit`.
#undef QUEST_KERNEL_BODY
#define QUEST_KERNEL_BODY HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

/// Calls `body` at the positions numbered `first` up to `last`. The loop is unrolled `repeats` times, which should be 2
/// or 4 for a body that costs little more than the walk itself. `first` is a multiple of `repeats`.
template <int repeats, typename AnyWalk, typename Body>
HWY_INLINE void visit(const AnyWalk& walk, Position origin, Index first, Index last, const Body& body) {
    Position at = walk.at(origin, first);
    if constexpr (repeats > 1) {
        const std::array inner{walk.step(0), walk.step(1)};
        for (const Index end = last - last % repeats; first < end; at ^= walk.stepTo(first += repeats)) {
#pragma GCC unroll 4
            for (int k = 0; k < repeats; k++) {
                body(at);
                if (k + 1 < repeats) at ^= inner[k % 2];
            }
        }
    }
#pragma GCC unroll 1
    for (; first < last; at ^= walk.stepTo(++first)) body(at);
}

template <int repeats, typename AnyWalk, typename Body>
HWY_INLINE void visit(const AnyWalk& walk, Position origin, const Body& body) {
    visit<repeats>(walk, origin, 0, walk.size(), body);
}

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
