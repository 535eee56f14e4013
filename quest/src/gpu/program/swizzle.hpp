/** @file
 * Lays a tile out in shared memory so that neighbouring threads use different banks.
 *
 * The banks hold 128 bytes side by side. Each tile bit flips its own bit of the offset, and a pattern in the low bits
 * that choose the bank. Threads that differ in bits with linearly independent patterns never collide.
 */
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/bit_map.hpp"
#include "gpu/program/parity_basis.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

class Swizzle {
public:
    /// For the tile with these index bits, stored with the given permutation of them.
    Swizzle(int numStoreBits, Mask tile, const BitMap& destination, std::size_t bytesPerElement);

    /// What an index bit of the tile contributes to an offset.
    [[nodiscard]] std::uint16_t offsetOf(int position) const { return offsets_[position]; }
    [[nodiscard]] std::uint16_t offsetOfIndex(Mask index) const;

    /// A swizzle that takes the coordinates of `basis` for index bits. Load and store the tile with the original
    /// swizzle.
    [[nodiscard]] Swizzle inBasis(const ParityBasis& basis) const;

    /// Whether threads that differ in just these index bits all use different banks.
    [[nodiscard]] bool spreadsOverBanks(Mask positions) const;

    /// The members of `positions`, led by as many as possible that spread over the banks.
    [[nodiscard]] std::vector<int> orderForThreads(Mask positions) const;

    /// A layout that stores with the permutation, and one that stores each amplitude where it came from.
    [[nodiscard]] TileLayout layout() const { return layoutFor(source_); }
    [[nodiscard]] TileLayout layoutInPlace() const { return layoutFor({}); }

private:
    [[nodiscard]] TileLayout layoutFor(const BitMap& source) const;

    int numStoreBits_;
    Mask tile_;
    BitMap source_;
    int numBankBits_;
    std::array<std::uint16_t, maxIndexBits> offsets_{};
};

/// Spreads stages over as many launches as they need. Only the last launch permutes the tile.
template <typename Stage>
std::vector<TileProgram<Stage>> makePrograms(const Swizzle& swizzle, const std::vector<Stage>& stages,
                                             Controls occupied) {
    constexpr std::size_t maxStages = TileProgram<Stage>::maxStages;
    std::vector<TileProgram<Stage>> programs;
    std::size_t next = 0;
    do {
        TileProgram<Stage>& program = programs.emplace_back();
        program.numStages = static_cast<int>(std::min(stages.size() - next, maxStages));
        std::copy_n(stages.data() + next, program.numStages, program.stages);
        next += program.numStages;
        program.layout = next == stages.size() ? swizzle.layout() : swizzle.layoutInPlace();
        program.layout.skipUnless(occupied);
    } while (next < stages.size());
    return programs;
}

}  // namespace quest::gpu
