/** @file
 * A stage: a lane takes eight amplitudes of a tile into registers, applies butterflies to them, and puts them back.
 *
 * Every index of a slot is known at compile time, or the amplitudes would leave the registers.
 */
#pragma once

#include "gpu/program/batch/lane.hpp"

namespace quest::gpu::batch {

struct Registers {
    Amp amps[slotsPerLane] = {};

    QUEST_HOST_DEVICE void load(const Amp* tile, unsigned base, const unsigned (&axes)[numAxes]) {
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++) amps[slot] = tile[base ^ offsetOfSlot(axes, slot)];
    }

    QUEST_HOST_DEVICE void store(Amp* tile, unsigned base, const unsigned (&axes)[numAxes]) const {
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++) tile[base ^ offsetOfSlot(axes, slot)] = amps[slot];
    }

    /// Only the slots of `Candidates` are looked at.
    template <unsigned Candidates>
    QUEST_HOST_DEVICE void negate(unsigned slots) {
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++)
            if (hasBit(Candidates, slot))
                amps[slot] = {negatedAt(amps[slot].re, slots, slot), negatedAt(amps[slot].im, slots, slot)};
    }

    template <int Axis>
    QUEST_HOST_DEVICE void multiplyPairs(const PairMatrix& matrix, unsigned active) {
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++) {
            if (hasBit(slot, Axis) || !hasBit(active, slot)) continue;
            const Amp first = amps[slot];
            const Amp second = amps[slot | (1 << Axis)];
            amps[slot] = multiplyAdd(matrix.a, first, matrix.b * second);
            amps[slot | (1 << Axis)] = multiplyAdd(matrix.d, second, matrix.c * first);
        }
    }

    QUEST_HOST_DEVICE void multiplyDiagonal(const PairMatrix& matrix, unsigned seconds, unsigned active) {
        const Amp a = matrix.a;
        const Amp d = matrix.d;
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++) {
            const bool isSecond = hasBit(seconds, slot);
            if (hasBit(active, slot)) amps[slot] = Amp{isSecond ? d.re : a.re, isSecond ? d.im : a.im} * amps[slot];
        }
    }
};

inline constexpr unsigned allSlots = (1U << slotsPerLane) - 1;

/// The slots that are the higher of their pairs.
template <int Axis>
inline constexpr unsigned higherSlots = Axis == 0   ? 0xAA
                                        : Axis == 1 ? 0xCC
                                                    : 0xF0;

/// A butterfly's predicates, for one lane.
struct LaneButterfly {
    unsigned active = allSlots;
    unsigned selected = 0;
    bool hasControls = false;
    bool hasSelector = false;
    bool isReversed = false;

    QUEST_HOST_DEVICE LaneButterfly(const Butterfly& butterfly, const SlotPredicate* controls, unsigned address)
        : selected(slotsWhere({butterfly.selector, butterfly.selectorSlots}, address)),
          hasControls(butterfly.numControls != 0),
          hasSelector(butterfly.selector != 0),
          isReversed(holds(butterfly.isReversed, address)) {
        QUEST_KEEP_LOOP
        for (int k = 0; k < butterfly.numControls; k++)
            active &= slotsWhere(controls[butterfly.firstControl + k], address);
    }

    /// The matrix as it acts on the lower and the higher slot.
    [[nodiscard]] QUEST_HOST_DEVICE PairMatrix oriented(const PairMatrix& matrix) const {
        const auto* const elements = reinterpret_cast<const Amp*>(&matrix);
        const int reversal = isReversed ? 3 : 0;
        return {elements[reversal], elements[reversal ^ 1], elements[reversal ^ 2], elements[reversal ^ 3]};
    }
};

template <int Axis>
QUEST_HOST_DEVICE void applyAlong(Registers& ket, const LaneButterfly& butterfly, const PairMatrix& matrix) {
    const PairMatrix oriented = butterfly.oriented(matrix);
    if (!butterfly.hasControls && !butterfly.hasSelector) return ket.multiplyPairs<Axis>(oriented, allSlots);
    ket.negate<higherSlots<Axis>>(butterfly.selected);
    ket.multiplyPairs<Axis>(oriented, butterfly.active);
    ket.negate<higherSlots<Axis>>(butterfly.selected);
}

/// `tile` is the tile's address in the pass's coordinates. `areZerosSkipped` needs no later stage to have run.
template <bool IsShot>
QUEST_HOST_DEVICE void applyStage(const Lane& lane, const Stage& stage, int firstOfPass, unsigned tile,
                                  bool areZerosSkipped) {
    if (areZerosSkipped && lane.number >= stage.numOccupiedLanes) return;
    int first = stage.butterflies.first;
    const int end = stage.butterflies.end;
    if constexpr (IsShot) {
        while (first < end && !lane.actsOnShot()[first - firstOfPass]) first++;
        if (first == end) return;
    }
    const unsigned base = stage.places.baseOf(lane.number);
    const unsigned axes[numAxes] = {stage.places.axes[0], stage.places.axes[1], stage.places.axes[2]};
    Registers ket;
    ket.load(lane.ketTile(), base, axes);
    QUEST_KEEP_LOOP
    for (int k = first; k < end; k++) {
        if (IsShot && !lane.actsOnShot()[k - firstOfPass]) continue;
        const Butterfly butterfly = lane.program.butterflies[k];
        const LaneButterfly placed(butterfly, lane.program.controls, tile | base);
        const PairMatrix& matrix = lane.matrices()[k - firstOfPass];
        if (butterfly.kind == 0)
            applyAlong<0>(ket, placed, matrix);
        else if (butterfly.kind == 1)
            applyAlong<1>(ket, placed, matrix);
        else if (butterfly.kind == 2)
            applyAlong<2>(ket, placed, matrix);
        else if (butterfly.kind == Butterfly::diagonal)
            ket.multiplyDiagonal(matrix, placed.selected, placed.active);
        else
            ket.negate<allSlots>(placed.active);
    }
    ket.store(lane.ketTile(), base, axes);
}

/// A lane's share of C = ket bra^dagger, a 2x2 matrix, as Im C00, Im C11 and the parts of C01 - conj(C10). The
/// derivative by the angle of any of a butterfly's factors follows from these.
template <int Axis>
QUEST_HOST_DEVICE LaneSums overlapsAlong(const Registers& ket, const Registers& bra, unsigned active, bool isReversed) {
    double lower = 0;
    double higher = 0;
    Amp cross{0, 0};
    QUEST_UNROLL
    for (int slot = 0; slot < slotsPerLane; slot++) {
        if (hasBit(slot, Axis) || !hasBit(active, slot)) continue;
        const int other = slot | (1 << Axis);
        lower = multiplyAdd(ket.amps[slot], conjugate(bra.amps[slot]), {0, lower}).im;
        higher = multiplyAdd(ket.amps[other], conjugate(bra.amps[other]), {0, higher}).im;
        cross = multiplyAdd(ket.amps[slot], conjugate(bra.amps[other]),
                            multiplyAdd(-bra.amps[slot], conjugate(ket.amps[other]), cross));
    }
    return {{isReversed ? higher : lower, isReversed ? lower : higher, isReversed ? -cross.re : cross.re, cross.im}};
}

/// `undoing` has the matrix for the bra, and that for the ket at `inversesOffset`.
template <int Axis>
QUEST_HOST_DEVICE LaneSums undoAlong(Registers& ket, Registers& bra, const LaneButterfly& butterfly,
                                     const PairMatrix* undoing, int inversesOffset) {
    if (!butterfly.hasControls && !butterfly.hasSelector && inversesOffset == 0) {
        const LaneSums sums = overlapsAlong<Axis>(ket, bra, allSlots, butterfly.isReversed);
        const PairMatrix matrix = butterfly.oriented(*undoing);
        ket.multiplyPairs<Axis>(matrix, allSlots);
        bra.multiplyPairs<Axis>(matrix, allSlots);
        return sums;
    }
    ket.negate<higherSlots<Axis>>(butterfly.selected);
    bra.negate<higherSlots<Axis>>(butterfly.selected);
    const LaneSums sums = overlapsAlong<Axis>(ket, bra, butterfly.active, butterfly.isReversed);
    ket.multiplyPairs<Axis>(butterfly.oriented(undoing[inversesOffset]), butterfly.active);
    bra.multiplyPairs<Axis>(butterfly.oriented(*undoing), butterfly.active);
    ket.negate<higherSlots<Axis>>(butterfly.selected);
    bra.negate<higherSlots<Axis>>(butterfly.selected);
    return sums;
}

QUEST_HOST_DEVICE LaneSums undoDiagonal(Registers& ket, Registers& bra, const LaneButterfly& butterfly,
                                        const PairMatrix* undoing, int inversesOffset) {
    LaneSums sums;
    QUEST_UNROLL
    for (int slot = 0; slot < slotsPerLane; slot++) {
        if (!hasBit(butterfly.active, slot)) continue;
        const double overlap = (ket.amps[slot] * conjugate(bra.amps[slot])).im;
        sums.values[0] += hasBit(butterfly.selected, slot) ? 0 : overlap;
        sums.values[1] += hasBit(butterfly.selected, slot) ? overlap : 0;
    }
    ket.multiplyDiagonal(undoing[inversesOffset], butterfly.selected, butterfly.active);
    bra.multiplyDiagonal(*undoing, butterfly.selected, butterfly.active);
    return sums;
}

/// Takes the ket and the bra back through a stage, and adds to the sums of its butterflies.
template <typename Block>
QUEST_HOST_DEVICE void undoStage(const Lane& lane, const Stage& stage, int firstOfPass, unsigned tile) {
    if (lane.number >= stage.numOccupiedLanes && lane.number >= maxLanesPerGroup) return;
    const bool isOccupied = lane.number < stage.numOccupiedLanes && !lane.isIdle();
    const unsigned base = stage.places.baseOf(lane.number);
    const unsigned axes[numAxes] = {stage.places.axes[0], stage.places.axes[1], stage.places.axes[2]};
    const int inversesOffset = lane.shape().inversesOffset;
    Registers ket;
    Registers bra;
    if (isOccupied) {
        ket.load(lane.ketTile(), base, axes);
        bra.load(lane.braTile(), base, axes);
    }
    QUEST_KEEP_LOOP
    for (int k = stage.butterflies.end - 1; k >= stage.butterflies.first; k--) {
        const Butterfly butterfly = lane.program.butterflies[k];
        const LaneButterfly placed(butterfly, lane.program.controls, tile | base);
        const PairMatrix* const undoing = lane.matrices() + (k - firstOfPass);
        LaneSums sums;
        if (butterfly.kind == 0) {
            sums = undoAlong<0>(ket, bra, placed, undoing, inversesOffset);
        } else if (butterfly.kind == 1) {
            sums = undoAlong<1>(ket, bra, placed, undoing, inversesOffset);
        } else if (butterfly.kind == 2) {
            sums = undoAlong<2>(ket, bra, placed, undoing, inversesOffset);
        } else if (butterfly.kind == Butterfly::diagonal) {
            sums = undoDiagonal(ket, bra, placed, undoing, inversesOffset);
        } else {
            ket.negate<allSlots>(placed.active);
            bra.negate<allSlots>(placed.active);
        }
        if (butterfly.isVariable) Block::addUp(lane, k - firstOfPass, sums);
    }
    if (!isOccupied) return;
    ket.store(lane.ketTile(), base, axes);
    bra.store(lane.braTile(), base, axes);
}

}  // namespace quest::gpu::batch
