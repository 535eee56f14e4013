#include "simulate/tally.hpp"

#include "core/backend/ranks.hpp"
#include "io/words.hpp"

namespace quest::circuit {

namespace {

template <typename T>
std::vector<T> ofAllRanks(const std::vector<T>& own) {
    return ranks::concatenate(own.data(), std::ssize(own));
}

/// Every rank's entries, one rank after another.
Counts ofAllRanks(const Counts& own) {
    std::vector<Mask> packed;
    for (Index entry = 0; entry < own.size(); entry++) {
        packed.insert(packed.end(), own.keyAt(entry).begin(), own.keyAt(entry).end());
        packed.push_back(static_cast<Mask>(own.countAt(entry)));
    }
    packed = ofAllRanks(packed);
    const std::size_t numWords = own.zeroKey().size();
    Counts all = own.emptyCopy();
    for (std::span rest(packed); !rest.empty(); rest = rest.subspan(numWords + 1))
        all.append(rest.first(numWords), static_cast<Index>(rest[numWords]));
    return all;
}

void appendAll(Counts& counts, const Counts& more) {
    for (Index entry = 0; entry < more.size(); entry++) counts.append(more.keyAt(entry), more.countAt(entry));
}

}  // namespace

void Tally::addHistory(ShotGroup group, Counts outcomes) {
    numShots += group.count;
    numHistories++;
    if (keepsEndings) {
        appendAll(endings, outcomes);
        for (Index entry = 0; entry < outcomes.size(); group.first += outcomes.countAt(entry++))
            firstShots.push_back(group.first);
    }
    counts.add(std::move(outcomes));
}

void Tally::addRuleUses(std::span<const Index> usesInShot, Index numShotsAlike) {
    for (std::size_t k = 0; k < usesInShot.size(); k++) ruleUses[k] += WideInteger{usesInShot[k]} * numShotsAlike;
}

void Tally::add(Tally other) {
    counts.mergeWith(std::move(other.counts));
    expectation.add(other.expectation);
    for (std::size_t k = 0; k < ruleUses.size(); k++) ruleUses[k] += other.ruleUses[k];
    numShots += other.numShots;
    numHistories += other.numHistories;
    appendAll(endings, other.endings);
    firstShots.insert(firstShots.end(), other.firstShots.begin(), other.firstShots.end());
    samplingSeconds += other.samplingSeconds;
    observableSeconds += other.observableSeconds;
}

void Tally::addOtherRanks() {
    struct Totals {
        ShotMean expectation;
        Index numShots = 0;
        Index numHistories = 0;
    };
    const std::vector<Totals> totals = ofAllRanks(std::vector<Totals>{{expectation, numShots, numHistories}});
    const std::vector<WideInteger> uses = ofAllRanks(ruleUses);
    for (int rank = 0; rank < ranks::count(); rank++) {
        if (rank == ranks::own()) continue;
        expectation.add(totals[rank].expectation);
        numShots += totals[rank].numShots;
        numHistories += totals[rank].numHistories;
        for (std::size_t k = 0; k < ruleUses.size(); k++) ruleUses[k] += uses[(rank * ruleUses.size()) + k];
    }
    counts = ofAllRanks(counts);
    endings = ofAllRanks(endings);
    firstShots = ofAllRanks(firstShots);
}

void Tally::writeTo(files::WordWriter& write) const {
    counts.writeTo(write);
    ShotMean(expectation).archive(write);
    write(ruleUses, numShots, numHistories);
}

void Tally::readFrom(files::WordReader& read) {
    const Counts::Key zeroKey = counts.zeroKey();
    const std::size_t numRules = ruleUses.size();
    counts = Counts::readFrom(read);
    expectation.archive(read);
    read(ruleUses, numShots, numHistories);
    files::WordReader::require(counts.zeroKey() == zeroKey && ruleUses.size() == numRules);
}

/// The whole part is found in integers, so that a number which all shots share stays exact.
std::vector<double> Tally::meanRuleUses() const {
    std::vector<double> means;
    means.reserve(ruleUses.size());
    for (const WideInteger total : ruleUses) {
        const WideInteger whole = total / numShots;
        means.push_back(static_cast<double>(whole) +
                        (static_cast<double>(total % numShots) / static_cast<double>(numShots)));
    }
    return means;
}

}  // namespace quest::circuit
