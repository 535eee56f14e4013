/** @file
 * Runs a Program on one tile, over any kind of Lanes. Highway includes this once for each target.
 */
#if defined(QUEST_CPU_TILE_KERNELS) == defined(HWY_TARGET_TOGGLE)
#ifdef QUEST_CPU_TILE_KERNELS
#undef QUEST_CPU_TILE_KERNELS
#else
#define QUEST_CPU_TILE_KERNELS
#endif

#include <hwy/highway.h>

#include "cpu/simd/kernel_set.hpp"
#include "cpu/tile/step_kernels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

template <typename Lanes>
class TileRunner {
    using T = typename Lanes::Scalar;
    using Steps = StepKernels<Lanes>;

public:
    static constexpr TileKernels<T> kernels() {
        return {std::countr_zero(unsigned{Lanes::count}), gather, transform, scatter};
    }

private:
    /// Turns two vectors of interleaved amplitudes into a cell, or back.
    static HWY_INLINE typename Steps::Cell reordered(typename Steps::Cell cell) {
        if constexpr (Lanes::count > 1) Lanes::template transpose<0>(cell.re, cell.im);
        return cell;
    }

    static void gather(const Program& program, const Amplitude<T>* tile, T* buffer) {
        for (const Position at : program.gather.from({}))
            Steps::store(reordered(Steps::load(&tile[at.selector].re)), buffer + at.address);
    }

    static void scatter(const Program& program, const T* buffer, Amplitude<T>* tile) {
        for (const Position at : program.scatter.from(program.scatterOrigin))
            Steps::store(reordered(Steps::load(buffer + at.address)), &tile[at.selector].re);
    }

    static void transform(const Program& program, const T* coefficients, T* buffer, Mask tileIndex) {
        for (const Stage& stage : program.stages) {
            for (const Position block : stage.blocks.from({0, tileIndex})) {
                for (const Step& step : stage.steps) {
                    if (!step.outerControls.admit(block.selector)) continue;
                    Position origin{block.address ^ step.origin.address, 0};
                    for (int k = 0; k < step.numOuterSelectors; k++) {
                        const Step::OuterSelector& outer = step.outerSelectors[k];
                        origin.selector |= outer.toggle * (countBits(block.selector & outer.bits) & 1);
                    }
                    Steps::run(step, buffer, origin, coefficients + step.coefficients);
                }
            }
        }
    }
};

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
