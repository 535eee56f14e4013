/** @file
 * Groups Pauli strings into passes, so that a kernel serves many of them in each memory pass.
 *
 * A string with X mask x pairs amplitude j with j ^ x. A tile here is not a set of index bits but a coset of a subspace
 * under XOR, spanned by the low bits and by X masks. It holds every pair of every mask in that subspace. So a pass
 * serves at least as many masks as it has basis vectors, whatever their weight. A place is an index in that basis.
 */
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/backend/kernels/body.hpp"

namespace quest::kernels {

/// The lowest index bits are in every tile, so that memory moves in whole lines.
inline constexpr int pauliLowBits = 3;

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

/// A string in the coordinates of its pass.
struct PlacedString {
    Index number;  ///< In the caller's list.
    int flip;      ///< It pairs place l with l ^ flip.
    Mask signs;    ///< Its Z mask, on the bits of (tile, place), with the place lowest.
};

struct TileCover {
    std::vector<PauliPass> passes;
    std::vector<PlacedString> strings;  ///< Within a pass, those with one flip are neighbours.
};

/// How a tile's basis is chosen: from the next masks in ascending order, which takes the time of a sort; or each vector
/// so as to bring in the most masks, which takes some tens of microseconds a pass.
enum class TileChoice : std::uint8_t { inOrder, greedy };

/// `numTileBits` is from pauliLowBits to maxTileBits, and at most the store's. Tiles that serve more than
/// `maxTermsPerPass` get several passes.
TileCover coverWithTiles(const std::vector<PauliTerm>& terms, int numTileBits, TileChoice choice,
                         Index maxTermsPerPass = INT64_MAX);

/// Brings the tile that starts at `start` on chip. It is complete once the team has synchronised.
template <typename T, typename Team>
QUEST_HOST_DEVICE void loadTile(const Amplitude<T>* amps, const PauliPass& pass, int numTileBits, Mask start, Team team,
                                Sum* tile) {
    // A batch is read before any of it is stored, so that its loads are in flight together.
    constexpr int batch = 8;
    const int stride = (1 << numTileBits) / batch;
    for (int first = team.rank(); first < stride; first += team.size()) {
        const Mask index = start ^ pass.offsetOf(first);
        std::array<Amplitude<T>, batch> values{};
        for (int k = 0; k < batch; k++) values[k] = amps[index ^ pass.offsetOf(k * stride)];
        for (int k = 0; k < batch; k++) tile[first + k * stride] = convert<Real>(values[k]);
    }
}

QUEST_HOST_DEVICE Real signOf(bool isNegative) { return isNegative ? -1 : 1; }

/// The sum of p[k] (-1)^|k & signs|, at one multiply-add a value.
QUEST_HOST_DEVICE Real signedSum(const std::array<Real, 8>& p, Mask signs) {
    const Real s0 = signOf(hasBit(signs, 0));
    const Real s1 = signOf(hasBit(signs, 1));
    const Real s2 = signOf(hasBit(signs, 2));
    return ((p[0] + s0 * p[1]) + s1 * (p[2] + s0 * p[3])) + s2 * ((p[4] + s0 * p[5]) + s1 * (p[6] + s0 * p[7]));
}

/// Takes the top `numTopBits` bits of a place in `signs` down to the lowest bits, and the rest of the place above them.
/// An item's own amplitudes differ in those top bits, so the result is on the bits of (tile, item, k), k lowest.
inline Mask withTopBitsLowest(Mask signs, int numPlaceBits, int numTopBits) {
    const Mask place = lowBits(numPlaceBits);
    const Mask item = place >> numTopBits;
    return (signs & ~place) | ((signs & item) << numTopBits) | extractBits(signs, place & ~item);
}

}  // namespace quest::kernels
