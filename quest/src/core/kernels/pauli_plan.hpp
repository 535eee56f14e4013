/** @file
 * Groups the terms of a Pauli sum, so that its expectation in a state vector takes few trips over memory.
 *
 * A term with X mask x pairs amplitude j with j ^ x, and terms with one x share the products of those pairs. A tile
 * here is not a set of index bits but a coset of a subspace under XOR, spanned by the low bits and by X masks. It holds
 * every pair of every mask in that subspace. So a pass serves at least as many masks as it has basis vectors, whatever
 * their weight.
 *
 * Within a tile, a place is an index in that basis. Pair p is the places (l, l ^ flip), where l is p with a zero
 * inserted at `pivot`. An item is the pairs p = item + k * numItems, for k below pairsPerItem.
 */
#pragma once

#include <array>
#include <vector>

#include "core/kernels/body.hpp"

namespace quest::kernels {

/// The lowest index bits are in every tile, so that memory moves in whole lines.
inline constexpr int pauliLowBits = 3;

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

struct PauliPass {
    static constexpr int bitsPerTable = (maxTileBits - pauliLowBits) / 2;

    /// One index bit for each basis vector. Tile t starts at insertZeros(t, pivots).
    Mask pivots = 0;

    /// The XORs of the lower and the upper basis vectors above the low bits.
    std::array<Mask, 1 << bitsPerTable> lower{}, upper{};

    Index firstTerm = 0;
    Index numTerms = 0;

    /// What to XOR with a tile's start for the index of a place.
    [[nodiscard]] QUEST_HOST_DEVICE Mask offsetOf(int place) const {
        const int line = place >> pauliLowBits;
        return (place & lowBits(pauliLowBits)) ^ lower[line & lowBits(bitsPerTable)] ^ upper[line >> bitsPerTable];
    }
};

struct PauliPlan {
    std::vector<PauliPass> passes;
    std::vector<TileTerm> terms;
};

/// `numTileBits` is from minPauliTileBits to maxTileBits, and at most the store's. The time is that of a sort.
PauliPlan planPauliSum(const std::vector<PauliTerm>& terms, int numTileBits);

}  // namespace quest::kernels
