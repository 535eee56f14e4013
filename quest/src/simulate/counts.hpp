/** @file
 * How often each string of bits came up. Strings have any length and are packed, 64 bits to a word.
 */
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "circuit/noise_model.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/base/philox.hpp"

namespace quest::circuit {

class Counts {
public:
    using Key = std::vector<Mask>;

    Counts() = default;

    /// Takes the sizes of the bit registers. The first holds the lowest bits.
    explicit Counts(std::vector<Index> registerSizes);

    [[nodiscard]] Counts emptyCopy() const { return Counts(registerSizes_); }
    [[nodiscard]] Key zeroKey() const { return Key(numWords_); }

    static void flip(std::span<Mask> key, std::span<const Index> positions) {
        for (const std::size_t position : positions)
            key[position / wordBits] ^= bit(static_cast<int>(position % wordBits));
    }

    /// Counts with the same bit registers that hold only these outcomes. An outcome's key is `base`, with the bits at
    /// positions[k] flipped if bit k of the outcome is set.
    [[nodiscard]] Counts holding(std::span<const OutcomeCount> outcomes, const Key& base,
                                 std::span<const std::vector<Index>> positions) const;

    /// A key may be added many times. Memory stays proportional to the number of distinct keys.
    void add(std::span<const Mask> key, Index count);
    void add(Counts other);

    /// Applies readout error to the bits at `positions`, which all record one measurement.
    void misread(std::span<const Index> positions, FlipProbabilities flips, RandomStream& random);

    /// Makes the entries distinct and ascending, as the functions below expect.
    void merge();

    [[nodiscard]] Index size() const { return std::ssize(counts_); }
    [[nodiscard]] Index countAt(Index entry) const { return counts_[entry]; }

    /// Writes in Qiskit's order: bit 0 is rightmost, and a space separates bit registers.
    void writeText(Index entry, std::string& text) const;

    /// The mean number of times in a shot that each noise rule acted. It is set last, since merging drops it.
    void setNoiseRuleUses(std::vector<double> uses) { noiseRuleUses_ = std::move(uses); }
    [[nodiscard]] std::span<const double> noiseRuleUses() const { return noiseRuleUses_; }

private:
    [[nodiscard]] std::span<const Mask> keyAt(Index entry) const { return {&words_[entry * numWords_], numWords_}; }
    [[nodiscard]] bool isBefore(Index first, Index second) const;
    void append(std::span<const Mask> key, Index count);
    void mergeIfGrown();

    std::vector<Index> registerSizes_;
    std::size_t numWords_ = 1;
    std::vector<Mask> words_;
    std::vector<Index> counts_;
    Index sizeWhenMerged_ = 0;
    std::vector<double> noiseRuleUses_;
};

}  // namespace quest::circuit
