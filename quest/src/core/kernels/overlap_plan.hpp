/** @file
 * Lays out Pauli strings P for the overlaps Im <bra|P|ket>, each wanted apart, on the tiles of tile_cover.hpp.
 *
 * Such an overlap is a signed sum of the real or the imaginary parts of conj(bra[j ^ x]) ket[j]. An item is the places
 * item + k * numItems of a tile, for k below placesPerItem.
 */
#pragma once

#include "core/kernels/tile_cover.hpp"

namespace quest::kernels {

inline constexpr int placeBitsPerItem = 3;
inline constexpr int placesPerItem = 1 << placeBitsPerItem;

/// Terms are summed over a tile a batch at a time, and a tile has at least as many items as a batch has terms.
inline constexpr int batchBits = 4;
inline constexpr int termsPerBatch = 1 << batchBits;
inline constexpr int minOverlapTileBits = placeBitsPerItem + batchBits;

/// Bounds the arguments and the scratch memory of a launch.
inline constexpr Index maxOverlapsPerPass = Index{8} * termsPerBatch;

struct alignas(16) OverlapTerm {
    /// A place counts negatively if `signs` has odd parity with the bits (tile, item, k), k lowest.
    Mask signs;

    int flip;
    bool isRealPart;
    bool startsGroup;  ///< Whether it needs other products than the term before.
};

struct OverlapPass : PauliPass {
    /// So many of the first terms come in twos, which take the real and the imaginary part of the same products.
    Index numPaired = 0;
};

struct OverlapPlan {
    /// What the sum for one of `terms` says: it is to be multiplied by `factor`, for the caller's term `number`.
    struct Meaning {
        Index number;
        Real factor;
    };

    std::vector<OverlapPass> passes;
    std::vector<OverlapTerm> terms;
    std::vector<Meaning> meanings;
};

/// The weights are real, and `numTileBits` is from minOverlapTileBits to maxTileBits.
OverlapPlan planOverlaps(const std::vector<PauliTerm>& terms, int numTileBits);

}  // namespace quest::kernels
