/** @file
 * Arithmetic on sets of index bits, always 64 bits wide, for host and device.
 */
#pragma once

#include "core/base/types.hpp"

namespace quest {

inline constexpr int maxIndexBits = 64;

QUEST_HOST_DEVICE constexpr Mask bit(int position) { return Mask{1} << position; }

/// The lowest `count` bits, for a count from 0 to 64.
QUEST_HOST_DEVICE constexpr Mask lowBits(int count) { return count >= maxIndexBits ? ~Mask{0} : bit(count) - 1; }

QUEST_HOST_DEVICE constexpr Index powerOfTwo(int exponent) { return Index{1} << exponent; }

QUEST_HOST_DEVICE constexpr bool hasBit(Mask mask, int position) { return ((mask >> position) & 1) != 0; }

QUEST_HOST_DEVICE constexpr bool isSubset(Mask part, Mask whole) { return (part & ~whole) == 0; }

QUEST_HOST_DEVICE int countBits(Mask mask) {
#ifdef __CUDA_ARCH__
    return __popcll(mask);
#else
    return __builtin_popcountll(mask);
#endif
}

QUEST_HOST_DEVICE bool hasOddParity(Mask mask) { return (countBits(mask) & 1) != 0; }

/// The position of the lowest member of a non-empty mask.
QUEST_HOST_DEVICE int lowestBit(Mask mask) {
#ifdef __CUDA_ARCH__
    return __ffsll(static_cast<long long>(mask)) - 1;
#else
    return __builtin_ctzll(mask);
#endif
}

/// The position of the highest member of a non-empty mask.
inline int highestBit(Mask mask) { return maxIndexBits - 1 - __builtin_clzll(mask); }

/// Spreads `value` over the bits that are not in `gaps`. The time grows with the number of gaps.
QUEST_HOST_DEVICE Mask insertZeros(Mask value, Mask gaps) {
    for (; gaps != 0; gaps &= gaps - 1) value += value & ~((gaps - 1) & ~gaps);
    return value;
}

/// Spreads the low bits of `value` over the members of `places`, lowest first.
QUEST_HOST_DEVICE Mask depositBits(Mask value, Mask places) {
    Mask result = 0;
    for (; places != 0; places &= places - 1, value >>= 1) result |= (value & 1) * (places & ~(places - 1));
    return result;
}

/// Packs the bits of `value` that are in `places`: the inverse of depositBits.
QUEST_HOST_DEVICE Mask extractBits(Mask value, Mask places) {
    Mask result = 0;
    for (int k = 0; places != 0; places &= places - 1, k++) result |= ((value >> lowestBit(places)) & 1) << k;
    return result;
}

/// Adds the lowest of `candidates` to `chosen` until it has `size` members.
inline Mask topUp(Mask chosen, Mask candidates, int size) {
    return countBits(chosen) >= size ? chosen
                                     : chosen | depositBits(lowBits(size - countBits(chosen)), candidates & ~chosen);
}

/// The members of a mask in ascending order: `for (int position : BitsOf(mask))`.
class BitsOf {
public:
    explicit BitsOf(Mask mask) : rest_(mask) {}
    [[nodiscard]] BitsOf begin() const { return *this; }
    [[nodiscard]] static BitsOf end() { return BitsOf(0); }
    int operator*() const { return lowestBit(rest_); }
    void operator++() { rest_ &= rest_ - 1; }
    bool operator!=(BitsOf other) const { return rest_ != other.rest_; }

private:
    Mask rest_;
};

}  // namespace quest
