#include "gpu/program/swizzle.hpp"

#include <algorithm>

namespace quest::gpu {

namespace {

constexpr std::size_t bytesAcrossBanks = 128;

/// Cycles through the non-zero patterns of bank bits, starting with those that have one bit set.
unsigned bankPattern(int number, int numBankBits) {
    number %= (1 << numBankBits) - 1;
    if (number < numBankBits) return 1U << number;
    unsigned pattern = 2;
    for (int skipped = numBankBits; skipped <= number;) skipped += countBits(++pattern) > 1 ? 1 : 0;
    return pattern;
}

}  // namespace

BankPatterns::BankPatterns(int numShareBits, std::size_t bytesPerElement, const std::vector<Address>& storedLowest)
    : numBankBits_(std::min(highestBit(bytesAcrossBanks / bytesPerElement), numShareBits)) {
    for (int k = 0; k < numShareBits; k++) offsets_[k] = (1U << k) | bankPattern(k, numBankBits_);
    // No other of the positions has one's highest bit, so that bit's pattern is free to change.
    std::vector<Address> settled;
    for (const Address position : storedLowest) {
        settled.push_back(offsetAt(position));
        const auto isSpread = [&] { return spreadsOverBanks(settled, lowBits(static_cast<int>(settled.size()))); };
        for (int k = 0; !isSpread(); k++) {
            offsets_[highestBit(position)] ^= 1U << k;
            settled.back() = offsetAt(position);
        }
    }
}

bool BankPatterns::spreadsOverBanks(const std::vector<Address>& offsets, Mask chosen) const {
    Mask banksUsed = bit(0);
    for (const int k : BitsOf(chosen)) {
        const int pattern = static_cast<int>(offsets[k] & lowBits(numBankBits_));
        if (hasBit(banksUsed, pattern)) return false;
        for (const int bank : BitsOf(banksUsed)) banksUsed |= bit(bank ^ pattern);
    }
    return true;
}

}  // namespace quest::gpu
