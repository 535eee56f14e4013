/** @file
 * What a run has gathered from the groups of shots that have ended. No sum depends on the order of the groups, so each
 * thread and each rank keeps a tally of its own.
 */
#pragma once

#include "core/backend/shot_batch.hpp"
#include "simulate/counts.hpp"
#include "simulate/shots/shot_mean.hpp"

namespace quest::circuit {

struct alignas(64) Tally {
    Counts counts;
    ShotMean expectation;
    std::vector<WideInteger> ruleUses;  ///< For each noise rule, over all shots.
    Index numShots = 0;
    Index numHistories = 0;

    /// If shots are recorded: each group's outcomes, not merged, and the first of the shots that have each.
    bool keepsEndings = false;
    Counts endings{};
    std::vector<Index> firstShots{};

    double samplingSeconds = 0;
    double observableSeconds = 0;

    void addHistory(ShotGroup group, Counts outcomes);
    void addRuleUses(std::span<const Index> usesInShot, Index numShotsAlike);
    void add(Tally other);

    /// Collective. Adds the other ranks' tallies, except for their times.
    void addOtherRanks();

    /// These two pass on the results, but neither the endings nor the times.
    void writeTo(files::WordWriter& write) const;
    void readFrom(files::WordReader& read);

    /// How often each noise rule acted in a shot.
    [[nodiscard]] std::vector<double> meanRuleUses() const;
};

}  // namespace quest::circuit
