/** @file
 * A pass over a member's tiles, forwards or backwards, and the observables that it measures on the way.
 */
#pragma once

#include "gpu/program/batch/stage.hpp"

namespace quest::gpu::batch {

QUEST_HOST_DEVICE PairMatrix operator*(const PairMatrix& x, const PairMatrix& y) {
    return {multiplyAdd(x.a, y.a, x.b * y.c), multiplyAdd(x.a, y.b, x.b * y.d), multiplyAdd(x.c, y.a, x.d * y.c),
            multiplyAdd(x.c, y.b, x.d * y.d)};
}

QUEST_HOST_DEVICE PairMatrix identityPair() { return {{1, 0}, {0, 0}, {0, 0}, {1, 0}}; }

QUEST_HOST_DEVICE bool isIdentity(const PairMatrix& x) {
    return x.a.re == 1 && x.d.re == 1 && x.a.im == 0 && x.d.im == 0 && x.b.re == 0 && x.b.im == 0 && x.c.re == 0 &&
           x.c.im == 0;
}

/// Calls visit(the ket's amplitude in the tile, the bra's, their address in global memory) for each of a lane's slots.
template <typename Visit>
QUEST_HOST_DEVICE void forEachPlace(const Lane& lane, const Tiling& tiling, unsigned origin, const Visit& visit) {
    const unsigned base = origin ^ tiling.withinTile.baseOf(lane.number);
    const unsigned axes[numAxes] = {tiling.withinTile.axes[0], tiling.withinTile.axes[1], tiling.withinTile.axes[2]};
    const TileSlots ket = lane.slotsOfKet();
    QUEST_UNROLL
    for (int slot = 0; slot < slotsPerLane; slot++)
        visit(&ket[slot], &ket[slot] + (1 << lane.shape().numTileBits), base ^ offsetOfSlot(axes, slot));
}

/// Which states a pass moves between global and shared memory. A bra that is stored but not loaded starts as zero.
struct Transfers {
    bool storesKet = false;
    bool loadsBra = false;
    bool storesBra = false;
};

/// Calls visit(the tile's address in the pass's coordinates) with each tile on chip.
template <typename Block, typename Visit>
QUEST_HOST_DEVICE void forEachTile(const Program& program, const Block& block, const Pass& pass, int numBits,
                                   int numWrittenBits, Transfers transfers, const Visit& visit) {
    const Shape& shape = program.shape;
    const Tiling& tiling = program.tilings[pass.tiling];
    QUEST_KEEP_LOOP
    for (unsigned tile = 0; tile < 1U << (numBits - shape.numTileBits); tile++) {
        const unsigned origin = tiling.ofTile(tile);
        if (shape.isTiled()) {
            block.startEachLane([&](const Lane& lane) {
                forEachPlace(lane, tiling, origin, [&](Amp* ket, Amp* bra, unsigned address) {
                    if ((address >> numWrittenBits) == 0)
                        Block::startCopy(ket, lane.globalKet() + address);
                    else
                        *ket = {0, 0};
                    if (transfers.loadsBra)
                        Block::startCopy(bra, lane.globalBra() + address);
                    else if (transfers.storesBra)
                        *bra = {0, 0};
                });
            });
            block.finishCopies();
        }
        visit(tile << shape.numTileBits);
        if (!shape.isTiled() || !(transfers.storesKet || transfers.storesBra)) continue;
        block.forEachLane([&](const Lane& lane) {
            forEachPlace(lane, tiling, origin, [&](Amp* ket, Amp* bra, unsigned address) {
                if (transfers.storesKet) lane.globalKet()[address] = *ket;
                if (transfers.storesBra) lane.globalBra()[address] = *bra;
            });
        });
    }
}

/// Adds elementAt(slot), or i times that, times each amplitude of `partners` to a lane's `image`.
template <typename ElementAt>
QUEST_HOST_DEVICE void addProducts(Registers& image, const TileSlots& partners, bool isImaginary,
                                   const ElementAt& elementAt) {
    if (isImaginary) {
        QUEST_UNROLL
        for (int slot = 0; slot < slotsPerLane; slot++) {
            const Amp amp = partners[slot];
            Amp& sum = image.amps[slot];
            sum = {std::fma(-elementAt(slot), amp.im, sum.re), std::fma(elementAt(slot), amp.re, sum.im)};
        }
        return;
    }
    QUEST_UNROLL
    for (int slot = 0; slot < slotsPerLane; slot++) {
        const Amp amp = partners[slot];
        Amp& sum = image.amps[slot];
        sum = {std::fma(elementAt(slot), amp.re, sum.re), std::fma(elementAt(slot), amp.im, sum.im)};
    }
}

/// Adds a group of terms, times the ket, to a lane's `image`.
QUEST_HOST_DEVICE void addImage(const Lane& lane, const TermGroup& group, unsigned tile, Registers& image) {
    const TileSlots partners = lane.slotsOfKet().flipped(group.flip);
    if (group.endTerm == group.firstTerm + 1) {
        const unsigned negated = slotsWhere(group.first.isNegated, tile | lane.number);
        return addProducts(image, partners, group.isImaginary,
                           [&](int slot) { return negatedAt(group.first.weight, negated, slot); });
    }
    double elements[slotsPerLane] = {};
    double sum = 0;
    Term term = group.first;
    QUEST_KEEP_LOOP
    for (int t = group.firstTerm + 1; t <= group.endTerm; t++) {
        const Term next = t < group.endTerm ? lane.program.terms[t] : Term{0, {0, ~0U}};
        sum += holds(term.isNegated.atBase, tile | lane.number) ? -term.weight : term.weight;
        if (next.isNegated.slots != term.isNegated.slots) {
            QUEST_UNROLL
            for (int slot = 0; slot < slotsPerLane; slot++)
                elements[slot] += negatedAt(sum, term.isNegated.slots, slot);
            sum = 0;
        }
        term = next;
    }
    addProducts(image, partners, group.isImaginary, [&](int slot) { return elements[slot]; });
}

QUEST_HOST_DEVICE double weightOfObservable(const Lane& lane, int observable) {
    const double* const weights = lane.arrays.rows.weights;
    return weights == nullptr ? 1 : weights[lane.member * lane.shape().numObservables + observable];
}

/// Returns a lane's share of the energy. The bra gains the observable times the ket, times the observable's weight.
template <bool WantsGradients>
QUEST_HOST_DEVICE LaneSums observe(const Lane& lane, const Observation& observation, unsigned tile) {
    Registers image;
    QUEST_KEEP_LOOP
    for (int k = observation.firstGroup; k < observation.endGroup; k++)
        addImage(lane, TermGroup(lane.program.termGroups[k]), tile, image);
    const double weight = WantsGradients ? weightOfObservable(lane, observation.observable) : 0;
    const TileSlots ket = lane.slotsOfKet();
    const TileSlots bra = lane.inBra(ket);
    double energy = 0;
    QUEST_UNROLL
    for (int slot = 0; slot < slotsPerLane; slot++) {
        energy = multiplyAdd(conjugate(ket[slot]), image.amps[slot], {energy, 0}).re;
        if constexpr (WantsGradients) bra[slot] = bra[slot] + weight * image.amps[slot];
    }
    return {{energy, 0, 0, 0}};
}

/// Which of a pass's stages a block runs: those with a factor whose position is above `from` and at most `to`.
struct Positions {
    int from = -1;
    int to = 0;

    [[nodiscard]] QUEST_HOST_DEVICE bool meet(const Range& range) const {
        return range.maxPosition > from && range.minPosition <= to;
    }
};

/// prepare(lane, a butterfly's number) gives its PreparedButterfly. Returns the number of bits that are now written.
template <bool IsShot, bool WantsGradients, typename Block, typename Prepare>
QUEST_HOST_DEVICE int runPass(const Program& program, const Block& block, int number, int numWrittenBits,
                              Positions positions, const Prepare& prepare) {
    const Pass& pass = program.passes[number];
    const int numObservations = pass.endObservation - pass.firstObservation;
    block.forEachLane([&](const Lane& lane) {
        lane.clearSums(numObservations);
        QUEST_KEEP_LOOP
        for (int k = pass.firstButterfly + lane.number; k < pass.endButterfly; k += lane.stride())
            lane.butterflies()[k - pass.firstButterfly] = prepare(lane, k);
    });

    const bool hasBra = WantsGradients && number >= program.shape.firstObservingPass;
    const Transfers transfers{pass.stages.end > pass.stages.first, hasBra && number > program.shape.firstObservingPass,
                              hasBra};
    const int numBits = pass.numBits > numWrittenBits ? pass.numBits : numWrittenBits;
    forEachTile(program, block, pass, numBits, numWrittenBits, transfers, [&](unsigned tile) {
        QUEST_KEEP_LOOP
        for (int k = pass.stages.first; k < pass.stages.end; k++) {
            const Stage& stage = program.stages[k];
            if (IsShot && !positions.meet(stage.butterflies)) continue;
            block.forEachLane([&](const Lane& lane) { applyStage<IsShot>(lane, stage, tile, positions.from < 0); });
        }
        if (numObservations == 0) return;
        block.forWholeGroups([&](const Lane& lane) {
            QUEST_KEEP_LOOP
            for (int k = 0; k < numObservations; k++) {
                const Observation& observation = program.observations[pass.firstObservation + k];
                Block::addUp(lane, k, lane.isIdle() ? LaneSums{} : observe<WantsGradients>(lane, observation, tile));
            }
        });
    });

    if (numObservations > 0)
        block.forEachLane([&](const Lane& lane) {
            QUEST_KEEP_LOOP
            for (int k = lane.number; k < numObservations; k += lane.stride())
                lane.energies()[program.observations[pass.firstObservation + k].observable] +=
                    lane.totalAt(k).values[0];
        });
    return transfers.storesKet ? numBits : numWrittenBits;
}

}  // namespace quest::gpu::batch
