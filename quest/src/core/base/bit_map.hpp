/** @file
 * A permutation of the 64 index bits.
 */
#pragma once

#include <array>
#include <numeric>

#include "core/base/bits.hpp"

namespace quest {

/// Sends bit k to bit map[k]. A new map is the identity.
class BitMap {
public:
    BitMap() { std::iota(images_.begin(), images_.end(), 0); }

    int operator[](int position) const { return images_[position]; }

    /// The caller leaves the map a permutation once it has made all its assignments.
    void assign(int position, int image) { images_[position] = static_cast<std::uint8_t>(image); }

    void swapImages(int first, int second) { std::swap(images_[first], images_[second]); }

    /// The image of a set of bits, or equally of an index.
    [[nodiscard]] Mask operator()(Mask mask) const {
        Mask image = 0;
        for (const int position : BitsOf(mask)) image |= bit(images_[position]);
        return image;
    }

    /// The bits that are not sent to themselves.
    [[nodiscard]] Mask displaced() const {
        Mask mask = 0;
        for (int k = 0; k < maxIndexBits; k++) mask |= images_[k] != k ? bit(k) : 0;
        return mask;
    }

    [[nodiscard]] bool isIdentity() const { return images_ == BitMap().images_; }

    [[nodiscard]] BitMap inverse() const {
        BitMap result;
        for (int k = 0; k < maxIndexBits; k++) result.assign(images_[k], k);
        return result;
    }

    /// This map followed by `next`.
    [[nodiscard]] BitMap then(const BitMap& next) const {
        BitMap result;
        for (int k = 0; k < maxIndexBits; k++) result.assign(k, next[images_[k]]);
        return result;
    }

private:
    std::array<std::uint8_t, maxIndexBits> images_{};
};

}  // namespace quest
