/** @file
 * Joins the counts of a circuit's independent parts, by pairing their shots at random.
 */
#pragma once

#include "simulate/counts.hpp"

namespace quest::circuit {

/// A fixed cost for each part. It is infinite if a list of the shots would take too much memory.
double secondsToJoin(Index numShots, Index numBits);

class ShotJoiner {
public:
    /// `model` has the bit registers of the result.
    ShotJoiner(const Counts& model, Index numShots, std::uint64_t seed);

    /// Bit k of the part's keys is the result's bit positions[k].
    void add(const Counts& part, std::span<const Index> positions);

    /// The result is merged, and has the uses of noise rules of all the parts.
    Counts finish(bool recordsShots) &&;

private:
    [[nodiscard]] std::span<Mask> keyOf(Index shot) { return std::span(keys_).subspan(shot * numWords_, numWords_); }

    Counts counts_;
    Index numShots_;
    Index numWords_;
    RandomStream random_;
    std::vector<Mask> keys_;
    std::vector<std::uint32_t> entries_;
    std::vector<double> ruleUses_;
};

}  // namespace quest::circuit
