/** @file
 * Lays a share out in shared memory so that neighbouring threads use different banks.
 *
 * An amplitude's place is its position in its share, followed by the cluster bits of the block that holds it. The banks
 * hold 128 bytes side by side. Each bit of a position flips its own bit of the offset, and a pattern in the low bits
 * that choose the bank. Threads that differ by vectors with linearly independent patterns never collide.
 */
#pragma once

#include <vector>

#include "gpu/program/basis.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

class BankPatterns {
public:
    /// The tile is stored along the positions `storedLowest`, which are in echelon form, so those are spread too.
    BankPatterns(int numShareBits, std::size_t bytesPerElement, const std::vector<Address>& storedLowest);

    [[nodiscard]] std::uint16_t offsetOfBit(int k) const { return offsets_[k]; }

    /// It ignores the cluster bits.
    [[nodiscard]] std::uint16_t offsetAt(Address place) const {
        return static_cast<std::uint16_t>(combine(offsets_, place));
    }

    /// Whether threads whose offsets differ by the chosen ones of these all use different banks.
    [[nodiscard]] bool spreadsOverBanks(const std::vector<Address>& offsets, Mask chosen) const;

private:
    int numBankBits_;
    std::uint16_t offsets_[maxTileBits] = {};
};

/// Where a tile's amplitudes are, between two exchanges.
class Swizzle : public BankPatterns {
public:
    Swizzle(Basis places, const BankPatterns& patterns) : BankPatterns(patterns), places_(std::move(places)) {}

    /// An address's coordinates in this basis are its place.
    [[nodiscard]] const Basis& places() const { return places_; }

    [[nodiscard]] std::uint16_t offsetOf(Address address) const { return offsetAt(places_.coordinatesOf(address)); }

private:
    Basis places_;
};

}  // namespace quest::gpu
