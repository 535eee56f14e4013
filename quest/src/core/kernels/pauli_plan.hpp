/** @file
 * Lays out the terms of a Pauli sum for its expectation in a state vector, on the tiles of tile_cover.hpp.
 *
 * Terms with one X mask share the products of its pairs. Pair p is the places (l, l ^ flip), where l is p with a zero
 * inserted at `pivot`. An item is the pairs p = item + k * numItems, for k below pairsPerItem.
 */
#pragma once

#include <vector>

#include "core/kernels/tile_cover.hpp"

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

/// `numTileBits` is from minPauliTileBits to maxTileBits, and at most the store's. The time is that of a sort.
PauliPlan planPauliSum(const std::vector<PauliTerm>& terms, int numTileBits, Index maxTermsPerPass = INT64_MAX);

}  // namespace quest::kernels
