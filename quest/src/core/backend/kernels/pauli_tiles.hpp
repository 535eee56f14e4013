/** @file
 * The expectation of a Pauli sum in a state vector, on the tiles of tile_cover.hpp.
 *
 * Terms with one X mask share the products of the pairs of amplitudes that it joins. Pair p is the places (l, l ^
 * flip), where l is p with a zero inserted at bit `pivot`. An item is the pairs p = item + k * numItems, for k below
 * pairsPerItem.
 */
#pragma once

#include <algorithm>
#include <vector>

#include "core/backend/kernels/fills.hpp"
#include "core/backend/kernels/reduction.hpp"
#include "core/backend/kernels/tile_cover.hpp"

namespace quest::kernels {

inline constexpr int pairBitsPerItem = 3;
inline constexpr int pairsPerItem = 1 << pairBitsPerItem;
inline constexpr int minPauliTileBits = pairBitsPerItem + 1;

/// The real number that a term needs from a pair of amplitudes (a, b).
enum class PairProduct : std::uint8_t {
    real,       ///< Re(conj(b) a): an even number of Ys.
    imaginary,  ///< Im(conj(b) a): an odd number.
    sum,        ///< |a|^2 + |b|^2: a diagonal term with one sign on both.
    difference  ///< |a|^2 - |b|^2.
};

struct TileTerm {
    Sum weight;

    /// Pair k of an item of a tile counts negatively if `signs` has odd parity with the bits (tile, item, k), k lowest.
    Mask signs;

    std::uint16_t flip;
    std::uint8_t pivot;
    PairProduct product;

    /// Whether it needs other products than the term before.
    bool startsGroup;
};

struct PauliPlan {
    std::vector<PauliPass> passes;
    std::vector<TileTerm> terms;
};

/// `numTileBits` is from minPauliTileBits to maxTileBits, and at most the store's. Planning costs one sort.
PauliPlan planPauliSum(const std::vector<PauliTerm>& terms, int numTileBits, Index maxTermsPerPass = INT64_MAX);

/// Tiles are dealt in turn to a fixed number of chains. Each item of each chain has its own sum, which lasts over all
/// passes, so the order of additions does not depend on which team does the work.
template <typename T>
struct PauliTiles {
    using Products = std::array<Real, pairsPerItem>;

    static constexpr KernelInfo info{"quest::pauliExpectation", Pattern::reduce};
    const Amplitude<T>* amps;
    const TileTerm* terms;
    PauliPass pass;
    int numTileBits;
    Index numTiles;
    Index numChains;
    Sum* sums;

    [[nodiscard]] std::size_t tileBytes() const { return sizeof(Sum) << numTileBits; }
    [[nodiscard]] Work cost() const {
        return repeated(reads<Amplitude<T>>() + flops(pass.numTerms), (numTiles / numChains) << numTileBits);
    }

    template <typename Team>
    QUEST_HOST_DEVICE void operator()(Index chain, Team team, void* memory) const {
        auto* const tile = static_cast<Sum*>(memory);
        for (Index number = chain; number < numTiles; number += numChains) {
            loadTile(amps, pass, numTileBits, insertZeros(number, pass.pivots), team, tile);
            team.synchronise();
            for (int item = team.rank(); item < numItems(); item += team.size()) {
                Sum& sum = sums[chain * numItems() + item];
                sum = sum + evaluate(tile, number, item);
            }
            team.synchronise();
        }
    }

    [[nodiscard]] QUEST_HOST_DEVICE int numItems() const { return 1 << (numTileBits - minPauliTileBits); }

    template <PairProduct product>
    static QUEST_HOST_DEVICE Real productOf(Sum a, Sum b) {
        return product == PairProduct::real        ? a.re * b.re + a.im * b.im
               : product == PairProduct::imaginary ? a.im * b.re - a.re * b.im
               : product == PairProduct::sum       ? squaredMagnitude(a) + squaredMagnitude(b)
                                                   : squaredMagnitude(a) - squaredMagnitude(b);
    }

private:
    [[nodiscard]] QUEST_HOST_DEVICE Sum evaluate(const Sum* tile, Index number, int item) const {
        const Mask position = static_cast<Mask>(number * numItems() + item) << pairBitsPerItem;
        Products products{};
        Sum sum{};
        for (Index k = 0; k < pass.numTerms; k++) {
            const TileTerm term = terms[pass.firstTerm + k];
            if (term.startsGroup) products = multiplyPairs(tile, term, item);
            sum = sum + signOf(hasOddParity(position & term.signs)) * signedSum(products, term.signs) * term.weight;
        }
        return sum;
    }

    [[nodiscard]] QUEST_HOST_DEVICE Products multiplyPairs(const Sum* tile, const TileTerm& term, int item) const {
        if (term.product == PairProduct::real) return multiplyPairsAs<PairProduct::real>(tile, term, item);
        if (term.product == PairProduct::imaginary) return multiplyPairsAs<PairProduct::imaginary>(tile, term, item);
        if (term.product == PairProduct::sum) return multiplyPairsAs<PairProduct::sum>(tile, term, item);
        return multiplyPairsAs<PairProduct::difference>(tile, term, item);
    }

    template <PairProduct product>
    [[nodiscard]] QUEST_HOST_DEVICE Products multiplyPairsAs(const Sum* tile, const TileTerm& term, int item) const {
        const int fromPivot = -(1 << term.pivot);
        Products products{};
        for (int k = 0; k < pairsPerItem; k++) {
            const int pair = item + k * numItems();
            const int place = pair + (pair & fromPivot);
            products[k] = productOf<product>(tile[place], tile[place ^ term.flip]);
        }
        return products;
    }
};

/// Returns the address of the sum on the device.
template <typename Executor, typename T>
const Sum* expectPauliSum(Executor& executor, const Amplitude<T>* amps, int numBits, int numTileBits,
                          const std::vector<PauliTerm>& terms, bool isInterruptible = false) {
    constexpr int maxChainBits = Executor::device == Device::gpu ? 13 : 9;
    const int numChainBits = std::min(numBits - numTileBits, maxChainBits);
    const Domain items = Domain::of(numChainBits + numTileBits - minPauliTileBits);
    const Reduction reduction(Executor::device, items);
    const auto [sums, partials] = scratchArrays<Sum, Sum>(executor, items.size(), reduction.numPartials);
    executor.forEach(items.size(), Fill<Real>{sums, 0, 0, 0});

    const PauliPlan plan = planPauliSum(terms, numTileBits, maxTermsPerKernel(Executor::device, numBits));
    const TileTerm* uploaded = executor.upload(plan.terms);
    const Index numTiles = powerOfTwo(numBits - numTileBits);
    const Index numChains = powerOfTwo(numChainBits);
    InterruptPoll poll(executor, isInterruptible);
    for (const PauliPass& pass : plan.passes) {
        poll.beforeLaunching(pass.numTerms << numBits);
        executor.forEachTile(numChains, PauliTiles<T>{amps, uploaded, pass, numTileBits, numTiles, numChains, sums});
    }
    return reduce(executor, reduction, Partials<Sum>{sums}, partials);
}

}  // namespace quest::kernels
