/** @file
 * A pass of butterflies over a ket and a bra together, which takes overlaps between the two on the way.
 *
 * The adjoint method needs Im <bra|G|ket> at every rotation. Where rotations do not commute, each of those is at a
 * place of its own, and would otherwise take its own passes over both states.
 */
#pragma once

#include <algorithm>

#include "core/backend/kernels/butterflies.hpp"
#include "core/backend/kernels/fills.hpp"
#include "core/backend/kernels/reduction.hpp"

namespace quest::kernels {

/// Bounds the scratch memory of a launch.
inline constexpr int maxOverlapsAmongButterflies = 32;

/// Tiles are dealt in turn to a fixed number of chains, each with its own sums, so the order of additions does not
/// depend on which team does the work. An item is one of ButterflyTiles in either state, or 8 places of an overlap.
template <typename T>
struct ButterflyPairs {
    static constexpr KernelInfo info = ButterflyTiles<T>::info;
    ButterflyTiles<T> ket;
    Amplitude<T>* bra;
    Index numChains;
    int sumsPerChain;  ///< For each overlap: one if a team is one thread, or else one for each item.
    Real* sums;

    [[nodiscard]] std::size_t tileBytes() const { return 2 * ket.tileBytes(); }
    [[nodiscard]] Work cost() const { return repeated(ket.cost(), 2 * ket.numTiles / numChains); }

    [[nodiscard]] QUEST_HOST_DEVICE Real* sumsOf(Index chain, int overlap) const {
        return sums + (overlap * numChains + chain) * sumsPerChain;
    }

    template <typename Team>
    QUEST_HOST_DEVICE void operator()(Index chain, Team team, void* memory) const {
        auto* const kets = static_cast<Sum*>(memory);
        Sum* const bras = kets + (1 << ket.numTileBits);
        for (Index number = chain; number < ket.numTiles; number += numChains) {
            const Mask start = insertZeros(number, ket.pass.pivots);
            loadTile(ket.amps, ket.pass, ket.numTileBits, start, team, kets);
            loadTile(bra, ket.pass, ket.numTileBits, start, team, bras);
            team.synchronise();
            for (int k = 0, numOverlaps = 0; k < ket.pass.numTerms; k++) {
                const Butterfly butterfly = ket.butterflies[k];
                Real* const own = butterfly.form == Butterfly::Form::overlap ? sumsOf(chain, numOverlaps++) : nullptr;
                for (int item = team.rank(); item < numItems(); item += team.size()) {
                    if (own != nullptr)
                        addOverlap(butterfly, kets, bras, number, item, own[item & (sumsPerChain - 1)]);
                    else
                        ket.applyToItem(butterfly, item < ket.numItems() ? kets : bras, number,
                                        item & (ket.numItems() - 1));
                }
                team.synchronise();
            }
            storeTile(kets, ket.pass, ket.numTileBits, start, team, ket.amps);
            storeTile(bras, ket.pass, ket.numTileBits, start, team, bra);
            team.synchronise();
        }
    }

    [[nodiscard]] QUEST_HOST_DEVICE int numItems() const { return 2 * ket.numItems(); }

private:
    QUEST_HOST_DEVICE void addOverlap(const Butterfly& butterfly, const Sum* kets, const Sum* bras, Index number,
                                      int item, Real& total) const {
        const Real earlier = total;  // Loaded early, to hide the latency.
        const int baseKey = butterfly.keyAt((static_cast<Mask>(number) << ket.numTileBits) | item);
        const Sum* const table = ket.tables + butterfly.table;
        Real sum = 0;
        for (int k = 0; k < 1 << butterflyPairBits; k++) {
            const int place = item + k * numItems();
            const int key = baseKey ^ static_cast<int>((butterfly.keysOfPairs >> (8 * k)) & 0xFF);
            sum += (conjugate(bras[place]) * (table[key] * kets[place ^ butterfly.flip])).im;
        }
        total = earlier + sum;
    }
};

/// Returns the pass's overlaps in order, once both states are written.
template <typename Executor, typename T>
std::vector<Real> applyButterfliesToPair(Executor& executor, Amplitude<T>* ket, Amplitude<T>* bra, int numBits,
                                         const ButterflyPass& pass) {
    constexpr bool isGpu = Executor::device == Device::gpu;
    const Index count = std::count_if(pass.butterflies.begin(), pass.butterflies.end(),
                                      [](const Butterfly& step) { return step.form == Butterfly::Form::overlap; });
    const Index numChains = powerOfTwo(std::min(numBits - pass.numTileBits, isGpu ? 10 : 9));
    const int sumsPerChain = isGpu ? 1 << (pass.numTileBits - butterflyPairBits) : 1;
    const Index sumsPerOverlap = numChains * sumsPerChain;
    // The sums are cleared two at a time.
    const Index numSums = std::max<Index>(count + count % 2, 2) * sumsPerOverlap;
    const Domain domain = Domain::of(bitsToNumber(numSums));
    const Reduction reduction(Executor::device, domain, domain.varying & ~(sumsPerOverlap - 1));
    const auto [sums, partials] = scratchArrays<Sum, Real>(executor, numSums / 2, reduction.numPartials);
    executor.forEach(numSums / 2, Fill<Real>{sums, 0, 0, 0});
    auto* const parts = reinterpret_cast<Real*>(sums);
    withButterflyTiles(executor, ket, numBits, pass, [&](const ButterflyTiles<T>& tiles) {
        executor.forEachTile(numChains, ButterflyPairs<T>{tiles, bra, numChains, sumsPerChain, parts},
                             2 * pass.numGates);
    });

    const PaddedPartials padded{parts, static_cast<Mask>(numSums)};
    std::vector<Real> overlaps(numSums / sumsPerOverlap);
    fetch(executor, overlaps.data(), reduce(executor, reduction, padded, partials), numSums / sumsPerOverlap);
    overlaps.resize(count);
    return overlaps;
}

}  // namespace quest::kernels
