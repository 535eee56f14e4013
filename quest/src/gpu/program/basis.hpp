/** @file
 * Linear algebra on addresses, as vectors of bits modulo 2.
 */
#pragma once

#include <array>
#include <vector>

#include "core/base/bits.hpp"

namespace quest::gpu {

using Address = std::uint32_t;

/// Independent vectors, in the order in which they were added.
class Basis {
public:
    static constexpr int maxSize = 32;

    [[nodiscard]] int size() const { return static_cast<int>(vectors_.size()); }
    [[nodiscard]] const std::vector<Address>& vectors() const { return vectors_; }
    [[nodiscard]] bool spans(Address vector) const { return reduce(vector).vector == 0; }

    /// Returns whether the vector was independent of those before.
    bool add(Address vector) {
        const Combination rest = reduce(vector);
        if (rest.vector == 0) return false;
        echelon_.at(highestBit(rest.vector)) = {rest.vector, rest.coordinates | (Address{1} << size())};
        pivots_ |= Address{1} << highestBit(rest.vector);
        vectors_.reserve(maxSize);
        vectors_.push_back(vector);
        return true;
    }

    /// Adds candidates in order, until there are `wanted` vectors.
    void topUp(const std::vector<Address>& candidates, int wanted = maxSize) {
        for (auto next = candidates.begin(); next != candidates.end() && size() < wanted; ++next) add(*next);
    }

    /// The same for any two vectors whose difference is in the span. It is 0 in every bit that leads a spanned vector.
    [[nodiscard]] Address remainderOf(Address vector) const { return reduce(vector).vector; }

    /// The vector must be in the span.
    [[nodiscard]] Address coordinatesOf(Address vector) const { return reduce(vector).coordinates; }

    [[nodiscard]] Address vectorAt(Address coordinates) const {
        Address sum = 0;
        for (const int k : BitsOf(coordinates)) sum ^= vectors_[k];
        return sum;
    }

    /// The mask whose parity with a vector's coordinates is that of this mask with the vector.
    [[nodiscard]] Address onCoordinates(Address mask) const {
        Address result = 0;
        for (int k = 0; k < size(); k++) result |= Address{hasOddParity(mask & vectors_[k])} << k;
        return result;
    }

private:
    struct Combination {
        Address vector = 0;
        Address coordinates = 0;
    };

    [[nodiscard]] Combination reduce(Address vector) const {
        Combination rest{vector, 0};
        while ((rest.vector & pivots_) != 0) {
            const Combination& row = echelon_[highestBit(rest.vector & pivots_)];
            rest = {rest.vector ^ row.vector, rest.coordinates ^ row.coordinates};
        }
        return rest;
    }

    std::vector<Address> vectors_;
    std::array<Combination, maxSize> echelon_{};  ///< By their highest bits, which are the pivots.
    Address pivots_ = 0;
};

template <typename Vector = Address>
std::vector<Vector> unitVectors(int count) {
    std::vector<Vector> vectors(count);
    for (int k = 0; k < count; k++) vectors[k] = Vector{1} << k;
    return vectors;
}

/// Where each amplitude lies, after the X, CX and swap gates so far. At first an address is the same as its index.
template <typename Vector>
class Frame {
public:
    explicit Frame(int numQubits) : columns_(unitVectors<Vector>(numQubits)), rows_(columns_) {}

    void applyX(int target) { origin_ ^= columns_[target]; }

    void applyControlledX(int control, int target) {
        columns_[control] ^= columns_[target];
        rows_[target] ^= rows_[control];
    }

    void applySwap(int first, int second) {
        std::swap(columns_[first], columns_[second]);
        std::swap(rows_[first], rows_[second]);
    }

    /// The address of index 0.
    [[nodiscard]] Vector origin() const { return origin_; }

    /// How an address changes when these qubits are flipped.
    [[nodiscard]] Vector flipOf(Mask qubits) const { return combination(columns_, qubits); }

    /// The inverse of flipOf.
    [[nodiscard]] Vector qubitsFlippedBy(Vector flip) const {
        Vector qubits = 0;
        for (std::size_t q = 0; q < rows_.size(); q++) qubits |= Vector{hasOddParity(rows_[q] & flip)} << q;
        return qubits;
    }

    /// The mask whose parity with an address is that of these qubits at its index, or the opposite if isOddAtZero.
    [[nodiscard]] Vector parityOf(Mask qubits) const { return combination(rows_, qubits); }
    [[nodiscard]] bool isOddAtZero(Mask qubits) const { return hasOddParity(parityOf(qubits) & origin_); }

private:
    static Vector combination(const std::vector<Vector>& vectors, Mask qubits) {
        Vector sum = 0;
        for (const int qubit : BitsOf(qubits)) sum ^= vectors[qubit];
        return sum;
    }

    Vector origin_ = 0;
    std::vector<Vector> columns_;
    std::vector<Vector> rows_;
};

}  // namespace quest::gpu
