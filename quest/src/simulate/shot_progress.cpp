#include "simulate/shot_progress.hpp"

#include <algorithm>
#include <iterator>

#include "core/backend/ranks.hpp"

namespace quest::circuit {

namespace {

Fingerprint signatureOf(Fingerprint print, const Plan& plan, const RunOptions& options) {
    print.add(options.numShots, options.seed.value_or(0), options.observable != nullptr, plan.numQubits,
              plan.isDensityMatrix);
    for (const int place : plan.places) print.add(place);
    return print;
}

void writeGroups(WordWriter& write, std::span<const ShotGroup> groups) {
    write(groups.size());
    for (const auto& [first, count] : groups) write(first, count);
}

ShotGroup readGroup(WordReader& read, Index numShots) {
    ShotGroup group;
    read(group.first, group.count);
    WordReader::require(group.first >= 0 && group.count > 0 && group.count <= numShots - group.first);
    return group;
}

void writeHistory(WordWriter& write, const PausedHistory& history) {
    write(history.group.first, history.group.count, history.numOperations, history.drawNumber,
          history.decisions.size());
    for (const auto& [branch, weight] : history.decisions) write(branch, weight);
}

PausedHistory readHistory(WordReader& read, Index numShots) {
    PausedHistory history{readGroup(read, numShots), 0, 0, {}};
    read(history.numOperations, history.drawNumber);
    history.decisions.resize(read.size());
    for (auto& [branch, weight] : history.decisions) read(branch, weight);
    return history;
}

}  // namespace

ShotProgress::ShotProgress(const RunOptions& options, EntryKind kind, const Plan& plan, const RegisterSpec& spec,
                           Fingerprint method, int numThreads, const std::function<void(WordReader&)>& readTotals,
                           TotalsWriter writeTotals)
    : journal_(*options.journal),
      numShots_(options.numShots),
      stateBytes_(bytesOf(spec)),
      writeTotals_(std::move(writeTotals)),
      entry_(journal_, kind, signatureOf(method, plan, options),
             [this](WordWriter& write, std::vector<Register*>& states) { save(write, states); }),
      threads_(numThreads) {
    WordReader read = entry_.saved();
    if (read.isAtEnd()) return;
    for (std::size_t k = read.size(); k > 0; k--) endedBefore_.add(readGroup(read, numShots_));
    readTotals(read);
    for (std::size_t k = read.size(); k > 0; k--) starts_.push_back(readHistory(read, numShots_));
}

void ShotProgress::forEachStart(ShotShare share, bool isDivided,
                                const std::function<void(const ShotShare&)>& simulate) {
    isDivided_ = isDivided;
    leftOut_ = endedBefore_;
    share.leaveOut(leftOut_);
    for (start_ = 0; start_ < starts_.size(); start_++) {
        const ShotGroup group = starts_[start_].group;
        if (!leftOut_.covers(group) && share.resumes(group, static_cast<Index>(start_))) simulate(share);
        leftOut_.add(group);
    }
    if (!leftOut_.covers({0, numShots_})) simulate(share);
}

/// Rounding can move a few shots across a fork after a run has resumed. Those that have ended do not count again.
void ShotProgress::count(ShotGroup group, int thread, const std::function<void(ShotGroup)>& addToTotals) {
    const std::scoped_lock lock(threads_[thread].mutex);
    if (const Index numNew = group.count - leftOut_.numIn(group); numNew > 0) addToTotals({group.first, numNew});
    threads_[thread].ended.add(group);
    if (!hasCounted_) hasCounted_ = true;
}

void ShotProgress::poll(bool isRequired) {
    if (isRequired || paused_ != nullptr || hasCounted_) journal_.poll(stateBytes_ * (isDivided_ ? ranks::count() : 1));
}

void ShotProgress::finish(const TotalsWriter& writeTotals) {
    WordWriter write;
    writeGroups(write, std::vector<ShotGroup>{{0, numShots_}});
    writeTotals(write);
    write(0);
    entry_.keep(std::move(write));
}

void ShotProgress::save(WordWriter& write, std::vector<Register*>& states) {
    std::vector<std::unique_lock<std::mutex>> locks;
    std::vector<ShotGroup> groups;
    for (ThreadsShots& thread : threads_) {
        locks.emplace_back(thread.mutex);
        std::ranges::copy(thread.ended.groups(), std::back_inserter(groups));
    }
    if (isDivided_) groups = ranks::concatenate(groups.data(), std::ssize(groups));
    ShotRanges ended = endedBefore_;
    for (const ShotGroup group : groups) ended.add(group);
    writeGroups(write, ended.groups());
    writeTotals_(write);
    writeHistories(write, states);
}

/// Ranks that divide the shots each have a history. Of those that follow the same large group, the foremost is kept.
void ShotProgress::writeHistories(WordWriter& write, std::vector<Register*>& states) const {
    const ranks::Alone alone(!isDivided_);
    WordWriter own;
    if (paused_ != nullptr) {
        own(ranks::own());
        writeHistory(own, *paused_);
    }
    files::Words words = std::move(own).finish();
    words = ranks::concatenate(words.data(), std::ssize(words));

    struct Offer {
        int rank = 0;
        PausedHistory history;
    };
    std::vector<Offer> offers;
    for (WordReader read(words); !read.isAtEnd();) {
        read(offers.emplace_back().rank);
        offers.back().history = readHistory(read, numShots_);
    }
    const auto groupOf = [](const Offer& offer) {
        return std::pair(offer.history.group.count, offer.history.group.first);
    };
    std::ranges::stable_sort(
        offers, {}, [&](const Offer& offer) { return std::pair(groupOf(offer), -offer.history.numOperations); });
    const auto haveOneGroup = [&](const Offer& one, const Offer& other) { return groupOf(one) == groupOf(other); };
    offers.erase(std::unique(offers.begin(), offers.end(), haveOneGroup), offers.end());
    write(offers.size());
    for (const auto& [rank, history] : offers) {
        writeHistory(write, history);
        states.push_back(rank == ranks::own() ? pausedState_ : nullptr);
    }
}

}  // namespace quest::circuit
