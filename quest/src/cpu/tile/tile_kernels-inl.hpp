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

#include <bit>

#include "cpu/tile/program.hpp"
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

    /// The hardware cannot foresee the jumps between a tile's runs of memory, so each cell prefetches a later one.
    static void gather(const Program& program, const Amplitude<T>* tile, T* buffer) {
        constexpr Index batch = prefetchBytes / sizeof(typename Steps::Cell);
        constexpr int ampsPerLine = cacheLineBytes / sizeof(Amplitude<T>);
        const TileWalk& walk = program.gather;
        for (Index first = 0; first < walk.size(); first += batch) {
            const Index last = std::min(first + batch, walk.size());
            const Mask toNextBatch = walk.at({}, first ^ (last % walk.size())).selector;
            visit<2>(walk, {}, first, last, [&](Position at) QUEST_KERNEL_BODY {
                for (int k = 0; k < Lanes::count; k += ampsPerLine)
                    __builtin_prefetch(tile + (at.selector ^ toNextBatch) + k);
                Steps::store(reordered(Steps::load(&tile[at.selector].re)), buffer + at.address);
            });
        }
    }

    static void scatter(const Program& program, const T* buffer, Amplitude<T>* tile) {
        visit<2>(program.scatter, program.scatterOrigin, [&](Position at) QUEST_KERNEL_BODY {
            Steps::store(reordered(Steps::load(buffer + at.address)), &tile[at.selector].re);
        });
    }

    static HWY_INLINE void runOnBlock(const Step& step, const T* coefficients, T* buffer, Position block) {
        if (!step.outerControls.admit(block.selector)) return;
        Position origin{block.address ^ step.origin.address, 0};
        for (int k = 0; k < step.numOuterSelectors; k++) {
            const Step::OuterSelector& outer = step.outerSelectors[k];
            origin.selector |= outer.toggle * (countBits(block.selector & outer.bits) & 1);
        }
        Steps::run(step, buffer, origin, coefficients + step.coefficients);
    }

    static void transform(const Program& program, const T* coefficients, T* buffer, Mask tileIndex) {
        for (const Stage& stage : program.stages) {
            visit<1>(stage.blocks, {0, tileIndex}, [&](Position block) QUEST_KERNEL_BODY {
                for (const Step& step : stage.steps) runOnBlock(step, coefficients, buffer, block);
            });
        }
    }
};

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
