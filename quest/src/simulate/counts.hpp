/** @file
 * How often each string of bits came up. Strings have any length and are packed, 64 bits to a word.
 */
#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "circuit/noise_model.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/base/philox.hpp"

namespace quest::files {
class WordReader;
class WordWriter;
}  // namespace quest::files

namespace quest::circuit {

struct RunRecord;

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

    /// Adds an entry at the end, and never merges.
    void append(std::span<const Mask> key, Index count);

    /// Counts with the bit registers of `model`, in whose keys bit k is this one's bit sources[k].
    [[nodiscard]] Counts gathered(const Counts& model, std::span<const Index> sources) const;

    /// Applies readout error to the bits at `positions`, which all record one measurement.
    void misread(std::span<const Index> positions, FlipProbabilities flips, RandomStream& random);

    /// Draws what is reported for the bits at `inputs`, into those at `outputs`, which must be 0. The bits at `spent`
    /// become 0, so that entries which differ only there can merge.
    void misread(const ReadoutError& error, std::span<const Index> inputs, std::span<const Index> outputs,
                 std::span<const Index> spent, RandomStream& random);

    /// Makes the entries distinct and ascending, as the functions below expect.
    void merge();

    /// Adds the other's entries and merges, in linear time if both are merged.
    void mergeWith(Counts other);

    [[nodiscard]] Index size() const { return std::ssize(counts_); }
    [[nodiscard]] Index countAt(Index entry) const { return counts_[entry]; }
    [[nodiscard]] std::span<const Mask> keyAt(Index entry) const { return {&words_[entry * numWords_], numWords_}; }

    /// The entry that has this key. There must be one.
    [[nodiscard]] Index find(std::span<const Mask> key) const;

    /// Writes in Qiskit's order: bit 0 is rightmost, and a space separates bit registers.
    void writeText(Index entry, std::string& text) const;

    /// These two pass on the bit registers and the entries.
    void writeTo(files::WordWriter& write) const;
    static Counts readFrom(files::WordReader& read);

    /// The mean number of times in a shot that each noise rule acted. It is set last, since merging drops it.
    void setNoiseRuleUses(std::vector<double> uses) { noiseRuleUses_ = std::move(uses); }
    [[nodiscard]] std::span<const double> noiseRuleUses() const { return noiseRuleUses_; }

    /// The run's snapshots and shots, or null. It is also set last.
    void setRecord(std::shared_ptr<const RunRecord> record) { record_ = std::move(record); }
    [[nodiscard]] const RunRecord* record() const { return record_.get(); }

private:
    [[nodiscard]] bool isBefore(Index first, Index second) const;
    void mergeIfGrown();

    std::vector<Index> registerSizes_;
    std::size_t numWords_ = 1;
    std::vector<Mask> words_;
    std::vector<Index> counts_;
    Index sizeWhenMerged_ = 0;
    std::vector<double> noiseRuleUses_;
    std::shared_ptr<const RunRecord> record_;
};

}  // namespace quest::circuit
