/** @file
 * A stage: a lane takes eight amplitudes of a tile into registers, applies butterflies to them, and puts them back.
 *
 * Every index of a slot is known at compile time, or the amplitudes would leave the registers.
 */
#pragma once

#include "gpu/program/batch/lane.hpp"

namespace quest::gpu::batch {

inline constexpr unsigned allSlots = (1U << slotsPerLane) - 1;

/// Calls visit(lower slot, higher slot) for each active pair along an axis.
template <int Axis, typename Visit>
QUEST_HOST_DEVICE void forEachPair(unsigned active, const Visit& visit) {
    QUEST_UNROLL
    for (int slot = 0; slot < slotsPerLane; slot++)
        if (!hasBit(slot, Axis) && hasBit(active, slot)) visit(slot, slot | (1 << Axis));
}

struct Registers {
    Amp amps[slotsPerLane] = {};

    QUEST_HOST_DEVICE void load(const TileSlots& slots) {
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++) amps[slot] = slots[slot];
    }

    QUEST_HOST_DEVICE void store(const TileSlots& slots) const {
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++) slots[slot] = amps[slot];
    }

    QUEST_HOST_DEVICE void negate(unsigned slots) {
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++)
            amps[slot] = {negatedAt(amps[slot].re, slots, slot), negatedAt(amps[slot].im, slots, slot)};
    }

    /// With `isReversed`, the lower slot of each pair holds its second amplitude.
    template <int Axis>
    QUEST_HOST_DEVICE void multiplyPairs(const PairMatrix& matrix, bool isReversed, unsigned active) {
        const auto* const elements = reinterpret_cast<const Amp*>(&matrix);
        const int reversal = isReversed ? 3 : 0;
        const PairMatrix m{elements[reversal], elements[reversal ^ 1], elements[reversal ^ 2], elements[reversal ^ 3]};
        forEachPair<Axis>(active, [&](int lower, int higher) {
            const Amp crossing = m.c * amps[lower];
            amps[lower] = multiplyAdd(m.a, amps[lower], m.b * amps[higher]);
            amps[higher] = multiplyAdd(m.d, amps[higher], crossing);
        });
    }

    /// The rotation is reversed for the pairs whose lower slots are `negated`. Inactive pairs are rotated by zero,
    /// which is faster than a branch around so little arithmetic.
    template <int Axis, bool IsAboutX>
    QUEST_HOST_DEVICE void rotatePairs(const PairMatrix& matrix, unsigned negated, unsigned active) {
        const double ownCosine = matrix.a.re;
        const double sine = IsAboutX ? matrix.b.im : matrix.b.re;
        forEachPair<Axis>(allSlots, [&](int lower, int higher) {
            const double cosine = hasBit(active, lower) ? ownCosine : 1;
            const double s = hasBit(active, lower) ? negatedAt(sine, negated, lower) : 0;
            const Amp x = amps[lower];
            const Amp y = amps[higher];
            amps[lower] = cosine * x + (IsAboutX ? Amp{-s * y.im, s * y.re} : s * y);
            amps[higher] = cosine * y + (IsAboutX ? Amp{-s * x.im, s * x.re} : -s * x);
        });
    }

    QUEST_HOST_DEVICE void multiplyDiagonal(const PairMatrix& matrix, unsigned seconds, unsigned active) {
        const auto* const elements = reinterpret_cast<const Amp*>(&matrix);
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++)
            if (hasBit(active, slot)) amps[slot] = elements[hasBit(seconds, slot) ? 3 : 0] * amps[slot];
    }
};

/// A butterfly's predicates, for one lane.
struct LaneButterfly {
    const Butterfly& butterfly;
    const Program& program;
    unsigned address;

    [[nodiscard]] QUEST_HOST_DEVICE unsigned selected() const {
        return slotsWhere({butterfly.selector, butterfly.selectorSlots}, address);
    }

    [[nodiscard]] QUEST_HOST_DEVICE bool isReversed() const { return holds(butterfly.selector, address); }

    [[nodiscard]] QUEST_HOST_DEVICE unsigned active() const {
        unsigned slots = slotsWhere({butterfly.control, butterfly.controlSlots}, address);
        QUEST_KEEP_LOOP
        for (int k = butterfly.moreControls; k != 0; k = program.controls[k].next)
            slots &= slotsWhere(program.controls[k].predicate, address);
        return slots;
    }
};

template <int Axis, Form Kind>
struct FormTag {
    static constexpr int axis = Axis;
    static constexpr Form form = Kind;
};

/// Calls visit(a FormTag) for the butterfly's form and axis.
template <typename Visit>
QUEST_HOST_DEVICE void dispatch(const Butterfly& butterfly, const Visit& visit) {
#define QUEST_ALONG(axis, form)      \
    case opcodeOf(Form::form, axis): \
        return visit(FormTag<axis, Form::form>{});
#define QUEST_ALONG_EACH_AXIS(form) QUEST_ALONG(0, form) QUEST_ALONG(1, form) QUEST_ALONG(2, form)
    switch (butterfly.opcode) {
        QUEST_ALONG_EACH_AXIS(matrix)
        QUEST_ALONG_EACH_AXIS(controlledMatrix)
        QUEST_ALONG_EACH_AXIS(aboutX)
        QUEST_ALONG_EACH_AXIS(aboutY)
        QUEST_ALONG(0, diagonal)
        QUEST_ALONG(0, negation)
        default:
            return;
    }
#undef QUEST_ALONG_EACH_AXIS
#undef QUEST_ALONG
}

/// What a form needs of a butterfly's predicates.
struct Selection {
    unsigned selected = 0;
    unsigned active = allSlots;

    template <typename Tag>
    QUEST_HOST_DEVICE Selection(Tag /*tag*/, const LaneButterfly& butterfly) {
        constexpr bool isMatrix = Tag::form == Form::matrix || Tag::form == Form::controlledMatrix;
        selected = isMatrix ? butterfly.isReversed() : butterfly.selected();
        if constexpr (Tag::form != Form::matrix) active = butterfly.active();
    }
};

template <typename Tag>
QUEST_HOST_DEVICE void apply(Registers& state, const PairMatrix& matrix, Selection selection) {
    const auto [selected, active] = selection;
    if constexpr (Tag::form == Form::matrix || Tag::form == Form::controlledMatrix)
        state.multiplyPairs<Tag::axis>(matrix, selected != 0, active);
    else if constexpr (Tag::form == Form::diagonal)
        state.multiplyDiagonal(matrix, selected, active);
    else if constexpr (Tag::form == Form::negation)
        state.negate(selected & active);
    else
        state.rotatePairs<Tag::axis, Tag::form == Form::aboutX>(matrix, selected, active);
}

/// `tile` is the tile's address in the pass's coordinates. `areZerosSkipped` needs no later stage to have run.
template <bool IsShot>
QUEST_HOST_DEVICE void applyStage(const Lane& lane, const Stage& stage, unsigned tile, bool areZerosSkipped) {
    if (areZerosSkipped && lane.number >= stage.numOccupiedLanes) return;
    const PreparedButterfly* next = lane.butterflies() + stage.butterflies.first;
    const PreparedButterfly* const end = lane.butterflies() + stage.butterflies.end;
    if constexpr (IsShot) {
        while (next != end && next->butterfly.opcode == opcodeOf(Form::idle, 0)) next++;
        if (next == end) return;
    }
    const unsigned base = stage.places.baseOf(lane.number);
    const TileSlots slots = lane.slotsOfKet(base, stage.places.axes);
    Registers ket;
    ket.load(slots);
    QUEST_KEEP_LOOP
    do {
        const Butterfly butterfly = next->butterfly;
        dispatch(butterfly, [&](auto tag) {
            apply<decltype(tag)>(ket, next->matrix, Selection(tag, {butterfly, lane.program, tile | base}));
        });
    } while (++next != end);
    ket.store(slots);
}

/// A lane's share of C = ket bra^dagger, a 2x2 matrix, as Im C00, Im C11 and the parts of C01 - conj(C10). The
/// derivative by the angle of any of a butterfly's factors follows from these. A rotation needs only one of them.
template <typename Tag>
QUEST_HOST_DEVICE LaneSums overlapsOf(const Registers& ketRegisters, const Registers& braRegisters,
                                      Selection selection) {
    const Amp(&ket)[slotsPerLane] = ketRegisters.amps;
    const Amp(&bra)[slotsPerLane] = braRegisters.amps;
    const unsigned selected = selection.selected;
    const auto plusCross = [&](Amp sum, int lower, int higher) {
        return multiplyAdd(ket[lower], conjugate(bra[higher]), multiplyAdd(-bra[lower], conjugate(ket[higher]), sum));
    };
    double first = 0;
    double second = 0;
    Amp cross{0, 0};
    if constexpr (Tag::form == Form::matrix || Tag::form == Form::controlledMatrix) {
        forEachPair<Tag::axis>(selection.active, [&](int lower, int higher) {
            first = multiplyAdd(ket[lower], conjugate(bra[lower]), {0, first}).im;
            second = multiplyAdd(ket[higher], conjugate(bra[higher]), {0, second}).im;
            cross = plusCross(cross, lower, higher);
        });
        if (selected != 0) return {{second, first, -cross.re, cross.im}};
    } else if constexpr (Tag::form == Form::diagonal) {
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++) {
            const double overlap = (ket[slot] * conjugate(bra[slot])).im;
            if (hasBit(selection.active & ~selected, slot)) first += overlap;
            if (hasBit(selection.active & selected, slot)) second += overlap;
        }
    } else if constexpr (Tag::form != Form::negation) {
        forEachPair<Tag::axis>(allSlots, [&](int lower, int higher) {
            const Amp term = plusCross({0, 0}, lower, higher);
            const double sign = hasBit(selection.active, lower) ? negatedAt(1, selected, lower) : 0;
            if constexpr (Tag::form == Form::aboutX)
                cross.im += sign * term.im;
            else
                cross.re += sign * term.re;
        });
    }
    return {{first, second, cross.re, cross.im}};
}

/// Takes the ket and the bra back through a stage, and adds to the sums of its butterflies.
template <typename Block>
QUEST_HOST_DEVICE void undoStage(const Lane& lane, const Stage& stage, unsigned tile) {
    // A group must shuffle together. Its lanes that are not occupied have zeros for a ket, and so add nothing.
    if (lane.number >= stage.numOccupiedLanes && lane.number >= maxLanesPerGroup) return;
    const unsigned base = stage.places.baseOf(lane.number);
    const TileSlots ketSlots = lane.slotsOfKet(base, stage.places.axes);
    // An idle lane has no butterflies of its own, but must shuffle when the rest of its warp does.
    Lane owner = lane;
    if (lane.isIdle()) owner.inBlock = 0;
    Registers ket;
    Registers bra;
    ket.load(ketSlots);
    bra.load(lane.inBra(ketSlots));
    QUEST_KEEP_LOOP
    for (int place = stage.butterflies.end - 1; place >= stage.butterflies.first; place--) {
        const PreparedButterfly* const prepared = owner.butterflies() + place;
        const Butterfly butterfly = prepared->butterfly;
        LaneSums sums;
        dispatch(butterfly, [&](auto tag) {
            using Tag = decltype(tag);
            const Selection selection(tag, {butterfly, lane.program, tile | base});
            sums = overlapsOf<Tag>(ket, bra, selection);
            apply<Tag>(ket, prepared[lane.shape().inversesOffset].matrix, selection);
            apply<Tag>(bra, prepared->matrix, selection);
        });
        if (butterfly.isVariable) Block::addUp(lane, place, sums);
    }
    ket.store(ketSlots);
    bra.store(lane.inBra(ketSlots));
}

}  // namespace quest::gpu::batch
