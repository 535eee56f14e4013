#include "simulate/counts.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/base/host_memory.hpp"
#include "io/words.hpp"
#include "simulate/shots/draws.hpp"

namespace quest::circuit {

namespace {

bool bitOf(std::span<const Mask> key, std::size_t position) {
    return hasBit(key[position / wordBits], static_cast<int>(position % wordBits));
}

void setBit(std::span<Mask> key, std::size_t position, bool value) {
    const Mask mask = bit(static_cast<int>(position % wordBits));
    key[position / wordBits] = (key[position / wordBits] & ~mask) | (value ? mask : 0);
}

bool isKeyBefore(std::span<const Mask> a, std::span<const Mask> b) {
    return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

/// The bits of an outcome that reach one word of a key by the same rotation. Most often, one run holds them all.
struct BitRun {
    Index word;
    int rotation;
    Mask bits;
};

std::vector<BitRun> findRuns(std::span<const std::vector<Index>> positions) {
    std::vector<BitRun> runs;
    for (int k = 0; k < std::ssize(positions); k++)
        for (const Index position : positions[k]) {
            const Index word = position / wordBits;
            const int rotation = static_cast<int>(position % wordBits) - k;
            if (runs.empty() || runs.back().word != word || runs.back().rotation != rotation)
                runs.push_back({word, rotation, 0});
            runs.back().bits |= bit(k);
        }
    return runs;
}

}  // namespace

Counts::Counts(std::vector<Index> registerSizes)
    : registerSizes_(std::move(registerSizes)),
      numWords_((std::reduce(registerSizes_.begin(), registerSizes_.end()) / wordBits) + 1) {}

Counts Counts::holding(std::span<const OutcomeCount> outcomes, const Key& base,
                       std::span<const std::vector<Index>> positions) const {
    Counts result = emptyCopy();
    reserveForFilling(result.words_, outcomes.size() * numWords_);
    reserveForFilling(result.counts_, outcomes.size());
    result.sizeWhenMerged_ = std::ssize(outcomes);
    const std::vector<BitRun> runs = findRuns(positions);
    for (const auto [outcome, count] : outcomes) {
        result.append(base, count);
        Mask* const key = &*(result.words_.end() - std::ssize(base));
        for (const BitRun& run : runs) key[run.word] ^= std::rotl(static_cast<Mask>(outcome) & run.bits, run.rotation);
    }
    return result;
}

void Counts::append(std::span<const Mask> key, Index count) {
    for (const Mask word : key) words_.push_back(word);
    counts_.push_back(count);
}

void Counts::mergeIfGrown() {
    constexpr Index slack = 4096;
    if (size() > (2 * sizeWhenMerged_) + slack) merge();
}

void Counts::add(std::span<const Mask> key, Index count) {
    append(key, count);
    mergeIfGrown();
}

void Counts::add(Counts other) {
    if (counts_.empty()) {
        *this = std::move(other);
        return;
    }
    for (Index entry = 0; entry < other.size(); entry++) add(other.keyAt(entry), other.countAt(entry));
}

void Counts::misread(std::span<const Index> positions, FlipProbabilities flips, RandomStream& random) {
    Key key;
    for (Index entry = size(); entry-- > 0;) {
        const Real probability = flips.at(bitOf(keyAt(entry), positions[0]) ? 1 : 0);
        const Index numFlipped = drawBinomial(counts_[entry], static_cast<double>(probability), random);
        if (numFlipped == counts_[entry]) {
            flip({&words_[entry * numWords_], numWords_}, positions);
        } else if (numFlipped > 0) {
            key.assign(keyAt(entry).begin(), keyAt(entry).end());
            flip(key, positions);
            append(key, numFlipped);
            counts_[entry] -= numFlipped;
        }
    }
    mergeIfGrown();
}

void Counts::misread(const ReadoutError& error, std::span<const Index> inputs, std::span<const Index> outputs,
                     std::span<const Index> spent, RandomStream& random) {
    Counts result = emptyCopy();
    result.sizeWhenMerged_ = sizeWhenMerged_;
    Key key;
    for (Index entry = 0; entry < size(); entry++) {
        key.assign(keyAt(entry).begin(), keyAt(entry).end());
        Index truth = 0;
        for (int k = 0; k < error.numBits; k++) truth |= bitOf(key, inputs[k]) ? powerOfTwo(k) : 0;
        for (const Index position : spent) setBit(key, position, false);
        const auto row = std::span(error.probabilities).subspan(truth << error.numBits, powerOfTwo(error.numBits));
        const auto report = [&](Index outcome, Index count) {
            for (int k = 0; k < error.numBits; k++) setBit(key, outputs[k], hasBit(outcome, k));
            result.add(key, count);
        };
        if (counts_[entry] == 1)
            report(drawOne(row, random), 1);
        else
            for (const auto [outcome, count] : drawMultinomial(counts_[entry], row, random)) report(outcome, count);
    }
    *this = std::move(result);
}

Counts Counts::gathered(const Counts& model, std::span<const Index> sources) const {
    Counts result = model.emptyCopy();
    Key key = result.zeroKey();
    for (Index entry = 0; entry < size(); entry++) {
        for (std::size_t k = 0; k < sources.size(); k++) setBit(key, k, bitOf(keyAt(entry), sources[k]));
        result.append(key, counts_[entry]);
    }
    return result;
}

bool Counts::isBefore(Index first, Index second) const {
    return numWords_ == 1 ? words_[first] < words_[second] : isKeyBefore(keyAt(first), keyAt(second));
}

Index Counts::find(std::span<const Mask> key) const {
    Index first = 0;
    for (Index count = size(); count > 1;) {
        const Index half = count / 2;
        first += isKeyBefore(key, keyAt(first + half)) ? 0 : half;
        count -= half;
    }
    return first;
}

void Counts::merge() {
    Index numInOrder = 1;
    while (numInOrder < size() && isBefore(numInOrder - 1, numInOrder)) numInOrder++;
    if (numInOrder < size()) {
        std::vector<Index> order(size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, [this](Index first, Index second) { return isBefore(first, second); });
        Counts merged = emptyCopy();
        for (Index k = 0; k < size(); k++) {
            if (k == 0 || isBefore(order[k - 1], order[k])) merged.append(keyAt(order[k]), 0);
            merged.counts_.back() += counts_[order[k]];
        }
        *this = std::move(merged);
    }
    sizeWhenMerged_ = size();
}

void Counts::mergeWith(Counts other) {
    merge();
    other.merge();
    Counts merged = emptyCopy();
    Index next = 0;
    for (Index entry = 0; entry < size(); entry++) {
        for (; next < other.size() && isKeyBefore(other.keyAt(next), keyAt(entry)); next++)
            merged.append(other.keyAt(next), other.countAt(next));
        const bool isShared = next < other.size() && std::ranges::equal(other.keyAt(next), keyAt(entry));
        merged.append(keyAt(entry), countAt(entry) + (isShared ? other.countAt(next++) : 0));
    }
    for (; next < other.size(); next++) merged.append(other.keyAt(next), other.countAt(next));
    merged.sizeWhenMerged_ = merged.size();
    *this = std::move(merged);
}

void Counts::writeText(Index entry, std::string& text) const {
    if (registerSizes_.empty()) return text.clear();
    const auto key = keyAt(entry);
    text.assign(std::reduce(registerSizes_.begin(), registerSizes_.end()) + registerSizes_.size() - 1, ' ');
    char* end = text.data() + text.size();
    Index position = 0;
    for (const Index size : registerSizes_) {
        if (position > 0) end--;
        for (Index k = 0; k < size; k++) *--end = static_cast<char>('0' + static_cast<int>(bitOf(key, position++)));
    }
}

void Counts::writeTo(files::WordWriter& write) const { write(registerSizes_, words_, counts_); }

Counts Counts::readFrom(files::WordReader& read) {
    std::vector<Index> registerSizes;
    read(registerSizes);
    Counts counts(std::move(registerSizes));
    read(counts.words_, counts.counts_);
    files::WordReader::require(counts.words_.size() == counts.numWords_ * counts.counts_.size());
    return counts;
}

}  // namespace quest::circuit
