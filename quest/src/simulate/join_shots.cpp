#include "simulate/join_shots.hpp"

#include <algorithm>
#include <cmath>

#include "simulate/run_record.hpp"

namespace quest::circuit {

double secondsToJoin(Index numShots, Index numBits) {
    constexpr Index maxWords = Index{1} << 26;
    constexpr double secondsPerShot = 2e-8;
    return numShots > maxWords / ((numBits / wordBits) + 1) ? HUGE_VAL : secondsPerShot * static_cast<double>(numShots);
}

ShotJoiner::ShotJoiner(const Counts& model, Index numShots, std::uint64_t seed)
    : counts_(model.emptyCopy()),
      numShots_(numShots),
      numWords_(std::ssize(model.zeroKey())),
      random_(seed),
      keys_(numShots * numWords_) {}

void ShotJoiner::add(const Counts& part, std::span<const Index> positions) {
    ruleUses_.resize(part.noiseRuleUses().size());
    std::ranges::transform(ruleUses_, part.noiseRuleUses(), ruleUses_.begin(), std::plus());

    entries_.clear();
    for (Index entry = 0; entry < part.size(); entry++)
        entries_.insert(entries_.end(), part.countAt(entry), static_cast<std::uint32_t>(entry));
    for (Index shot = 0; shot < numShots_; shot++) {
        if (part.size() > 1)
            std::swap(entries_[shot],
                      entries_[shot + static_cast<Index>((WideInteger{numShots_ - shot} * random_()) >> wordBits)]);
        const std::span key = part.keyAt(entries_[shot]);
        for (std::size_t word = 0; word < key.size(); word++)
            for (const int k : BitsOf(key[word]))
                Counts::flip(keyOf(shot), positions.subspan((word * wordBits) + k, 1));
    }
}

Counts ShotJoiner::finish(bool recordsShots) && {
    for (Index shot = 0; shot < numShots_; shot++) counts_.add(keyOf(shot), 1);
    counts_.merge();
    counts_.setNoiseRuleUses(std::move(ruleUses_));
    if (recordsShots) {
        auto record = std::make_shared<RunRecord>();
        record->outcomeOfShot.reserve(numShots_);
        for (Index shot = 0; shot < numShots_; shot++) record->outcomeOfShot.push_back(counts_.find(keyOf(shot)));
        counts_.setRecord(std::move(record));
    }
    return std::move(counts_);
}

}  // namespace quest::circuit
