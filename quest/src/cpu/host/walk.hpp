/** @file
 * A walk counts through the values of a set of index bits, and tracks two offsets that each bit toggles.
 *
 * Whichever bits are in the set, advancing costs one count of trailing zeros, and one XOR for each offset.
 */
#pragma once

#include <array>

#include "core/base/bits.hpp"

namespace quest::cpu {

/// No machine addresses more amplitudes.
inline constexpr int maxStoreBits = 56;

struct Position {
    Mask address = 0;   ///< The offset of the amplitudes.
    Mask selector = 0;  ///< The offset of what goes with them, such as their coefficients.

    Position& operator^=(Position other) {
        address ^= other.address;
        selector ^= other.selector;
        return *this;
    }
};

/// Positions are numbered from 0. Each offset of a walk fits in a Word.
template <int maxBits, typename Word = Mask>
class Walk {
public:
    /// Adds a bit, which varies more slowly than those before it.
    void append(Position toggle) {
        if (numBits_ > 0) toggle ^= step(numBits_ - 1);
        addressSteps_.at(numBits_) = static_cast<Word>(toggle.address);
        selectorSteps_.at(numBits_++) = static_cast<Word>(toggle.selector);
    }

    [[nodiscard]] Index size() const { return powerOfTwo(numBits_); }

    /// Toggles bits 0 to k, and so leads to each position whose number ends in k zeros.
    [[nodiscard]] Position step(int k) const { return {addressSteps_[k], selectorSteps_[k]}; }

    /// The toggle from position `number` - 1 to position `number`, which is from 1 to size().
    [[nodiscard]] Position stepTo(Index number) const { return step(lowestBit(number)); }

    [[nodiscard]] Position at(Position origin, Index number) const {
        for (const int k : BitsOf(number ^ (number >> 1))) origin ^= step(k);
        return origin;
    }

private:
    int numBits_ = 0;
    std::array<Word, maxBits + 1> addressSteps_{};
    std::array<Word, maxBits + 1> selectorSteps_{};
};

}  // namespace quest::cpu
