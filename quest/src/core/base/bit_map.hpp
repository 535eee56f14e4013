/** @file
 * Rearranges the bits of an index: BitMap permutes all 64, and BitRoutes copies chosen ones, on host and device.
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

    /// The caller must make the map a permutation again by its last assignment.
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

/// Copies each bit to any number of places, or to none. Bits that move the same distance are shifted together, so a run
/// of neighbouring bits costs one step.
class BitRoutes {
public:
    void add(int from, int to) {
        const auto distance = static_cast<std::uint8_t>((to - from + maxIndexBits) % maxIndexBits);
        int step = 0;
        while (step < numSteps_ && distances_[step] != distance) step++;
        if (step == numSteps_) numSteps_++;
        distances_[step] = distance;
        sources_[step] |= bit(from);
    }

    /// Sends bits `from`, `from` + 1, ... to the members of `places`, lowest first.
    void addRun(int from, Mask places) {
        for (const int place : BitsOf(places)) add(from++, place);
    }

    [[nodiscard]] QUEST_HOST_DEVICE bool isEmpty() const { return numSteps_ == 0; }

    QUEST_HOST_DEVICE Mask operator()(Mask index) const {
        Mask result = 0;
        for (int step = 0; step < numSteps_; step++) {
            const Mask moved = index & sources_[step];
            const int distance = distances_[step];
            result |= (moved << distance) | (moved >> (-distance & (maxIndexBits - 1)));
        }
        return result;
    }

private:
    std::array<Mask, maxIndexBits> sources_{};
    std::array<std::uint8_t, maxIndexBits> distances_{};
    int numSteps_ = 0;
};

}  // namespace quest
