/** @file
 * The span, modulo 2, that makes a Pauli tile. tile_cover.hpp has a worked example.
 */
#pragma once

#include <vector>

#include "core/backend/kernels/tile_cover.hpp"

namespace quest::kernels {

/// The offsets within a Pauli tile, which always span the low bits. The basis is in reduced echelon form: a vector's
/// highest bit is its pivot, which no other vector has.
class Subspace {
public:
    Subspace() {
        for (int k = 0; k < pauliLowBits; k++) include(bit(k));
    }

    [[nodiscard]] int numDimensions() const { return static_cast<int>(basis_.size()); }

    void include(Mask vector) {
        vector ^= at(placeOf(vector));
        if (vector == 0) return;
        const int pivot = highestBit(vector);
        for (Mask& other : basis_) other ^= hasBit(other, pivot) ? vector : 0;
        basis_.insert(basis_.begin() + countBits(pivots_ & (bit(pivot) - 1)), vector);
        pivots_ |= bit(pivot);
    }

    /// placeOf gives a member's coordinates in the basis, and `at` is its inverse.
    [[nodiscard]] Mask placeOf(Mask member) const { return extractBits(member, pivots_); }
    [[nodiscard]] Mask at(Mask place) const {
        Mask member = 0;
        for (const int k : BitsOf(place & lowBits(numDimensions()))) member ^= basis_[k];
        return member;
    }

    [[nodiscard]] bool contains(Mask vector) const { return vector == at(placeOf(vector)); }

    /// Adds the lowest bits that are missing, until there are this many dimensions.
    void topUp(int size) {
        for (int k = pauliLowBits; numDimensions() < size; k++) include(bit(k));
    }

    /// The mask whose parity with the bits (tile, place), with the place lowest, is that of `z` with the index there.
    [[nodiscard]] Mask signsOf(Mask z) const {
        Mask signs = extractBits(z, lowBits(highestBit(z | 1) + 1) & ~pivots_) << numDimensions();
        for (int k = 0; k < numDimensions(); k++) signs |= hasOddParity(basis_[k] & z) ? bit(k) : 0;
        return signs;
    }

    /// A pass over these tiles, with no terms.
    [[nodiscard]] PauliPass pass() const {
        PauliPass result{pivots_};
        for (Mask entry = 0; entry < result.lower.size(); entry++) {
            result.lower[entry] = at(entry << pauliLowBits);
            result.upper[entry] = at(entry << (pauliLowBits + PauliPass::bitsPerTable));
        }
        return result;
    }

private:
    std::vector<Mask> basis_;
    Mask pivots_ = 0;
};

}  // namespace quest::kernels
