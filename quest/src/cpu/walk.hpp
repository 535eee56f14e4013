/** @file
 * Counts through a set of index bits while tracking two offsets that each bit toggles.
 *
 * Whichever bits are skipped, and wherever they are kept, one step costs a count of trailing zeros and an XOR an
 * offset.
 */
#pragma once

#include <array>

#include "core/base/bits.hpp"

namespace quest::cpu {

struct Position {
    Mask address = 0;   ///< Of the amplitudes.
    Mask selector = 0;  ///< Of what goes with them, such as their coefficients.

    Position& operator^=(Position other) {
        address ^= other.address;
        selector ^= other.selector;
        return *this;
    }
};

class WalkRange {
public:
    WalkRange(const Position* steps, Position position, Index first, Index last)
        : steps_(steps), position_(position), count_(first), last_(last) {}

    [[nodiscard]] WalkRange begin() const { return *this; }
    [[nodiscard]] Index end() const { return last_; }
    Position operator*() const { return position_; }
    void operator++() { position_ ^= steps_[lowestBit(++count_)]; }
    bool operator!=(Index last) const { return count_ != last; }

private:
    const Position* steps_;
    Position position_;
    Index count_;
    Index last_;
};

template <int maxBits>
class Walk {
public:
    /// Adds a bit, which varies more slowly than those before it.
    void append(Position toggle) {
        if (numBits_ > 0) toggle ^= steps_[numBits_ - 1];
        steps_.at(numBits_++) = toggle;
    }

    [[nodiscard]] Index size() const { return powerOfTwo(numBits_); }

    [[nodiscard]] WalkRange from(Position origin) const { return {steps_.data(), origin, 0, size()}; }

    /// Positions `first` up to `last` of the same walk.
    [[nodiscard]] WalkRange from(Position origin, Index first, Index last) const {
        for (const int k : BitsOf(first ^ (first >> 1))) origin ^= steps_[k];
        return {steps_.data(), origin, first, last};
    }

private:
    int numBits_ = 0;
    std::array<Position, maxBits + 1> steps_{};  ///< Entry k toggles bits 0 to k. The step off the end reads one more.
};

/// No machine addresses more amplitudes.
inline constexpr int maxStoreBits = 56;

}  // namespace quest::cpu
