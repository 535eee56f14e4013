/** @file
 * Groups Pauli strings into passes over Pauli tiles, so that one memory pass serves many strings.
 *
 * A string with X mask x pairs amplitude j with j ^ x. A Pauli tile is not a set of index bits. It is a start index,
 * XORed with every combination of some basis vectors: the low bits, and a few X masks. It therefore holds both ends of
 * each pair for every mask in their span, however many qubits the mask has. An amplitude's place in the tile is its
 * coordinates in that basis.
 *
 * For example, take 6 qubits, tiles of 16 amplitudes, and the strings X3 X5 and X0 X3 Z4 X5, whose X masks are 40 and
 * 41. One pass with the basis {1, 2, 4, 40} serves both. Its pivots are bits 0, 1, 2 and 5, so bits 3 and 4 number the
 * tiles:
 *
 *                     tile 0    tile 1    tile 2    tile 3
 *     places 0-7      0-7       8-15      16-23     24-31
 *     places 8-15     40-47     32-39     56-63     48-55
 *
 * The first string pairs place l with l ^ 8, and the second with l ^ 9. The second has signs = 32, the upper bit of the
 * tile's number, since Z4 negates tiles 2 and 3. The mask of X4 is not in this span, so it would need another pass.
 */
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/backend/kernels/body.hpp"

namespace quest::kernels {

/// The lowest index bits are in every tile, so that memory moves in whole cache lines.
inline constexpr int pauliLowBits = 3;

struct PauliPass {
    static constexpr int bitsPerTable = 5;
    static constexpr int maxBits = pauliLowBits + 2 * bitsPerTable;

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
    Index number;  ///< Its position in the caller's list.
    int flip;      ///< It pairs place l with l ^ flip.
    Mask signs;    ///< Its Z mask, on the bits of (tile, place), with the place lowest.
};

struct TileCover {
    std::vector<PauliPass> passes;
    std::vector<PlacedString> strings;  ///< Within a pass, those with one flip are neighbours.
};

/// How a tile's basis is chosen. `inOrder` takes the next X masks in ascending order, and costs only a sort. `greedy`
/// picks each vector to bring in the most masks, and costs some tens of microseconds a pass.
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

/// Puts a tile back.
template <typename T, typename Team>
QUEST_HOST_DEVICE void storeTile(const Sum* tile, const PauliPass& pass, int numTileBits, Mask start, Team team,
                                 Amplitude<T>* amps) {
    constexpr int batch = 8;
    const int stride = (1 << numTileBits) / batch;
    for (int first = team.rank(); first < stride; first += team.size()) {
        const Mask index = start ^ pass.offsetOf(first);
        for (int k = 0; k < batch; k++) amps[index ^ pass.offsetOf(k * stride)] = convert<T>(tile[first + k * stride]);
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
