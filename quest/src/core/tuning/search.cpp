#include "core/tuning/search.hpp"

#include <algorithm>
#include <cmath>

namespace quest::tuning {

namespace {

using settings::Layer;

/// A smaller gain may be real, but is unlikely to carry over to another circuit.
constexpr double minGain = 0.01;

/// With this many runs left, there is time to repeat doubtful ones.
constexpr double ampleRuns = 150;

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

Layer overlaid(Layer values, const Layer& changes) {
    for (std::size_t k = 0; k < values.size(); k++)
        if (changes[k]) values[k] = changes[k];
    return values;
}

struct Duel {
    double holderSeconds = 0;
    double challengerSeconds = 0;
    bool isWon = false;
};

struct Screened {
    double seconds;
    Layer values;
};

class Search {
public:
    Search(Subject& subject, const Layer& defaults, double seconds)
        : subject_(subject), defaults_(defaults), tried_{defaults}, best_{defaults, seconds, seconds} {
        const double numRuns = subject.numRunsLeft();
        numRounds_ = numRuns >= ampleRuns ? 7 : (numRuns >= ampleRuns / 2 ? 5 : 3);
        if (numRuns >= 1) best_.secondsBefore = best_.secondsAfter = subject.time(defaults);
    }

    Finding run(const std::vector<Axis>& axes) {
        for (const Axis& axis : axes) numChanges_ += axis.size();
        for (const Axis& axis : axes) challengeWith(screen(axis));
        // Winners were picked from many, so the last must beat the defaults afresh.
        if (best_.values != defaults_) {
            const Duel last = duel(defaults_, best_.values);
            best_.secondsBefore = last.holderSeconds;
            best_.secondsAfter = last.challengerSeconds;
            if (!last.isWon) best_.values = defaults_;
        }
        if (best_.values == defaults_) best_.secondsAfter = best_.secondsBefore;
        return best_;
    }

private:
    /// The last duel is always allowed for.
    bool hasTimeFor(int numRuns) {
        const bool hasTime = subject_.numRunsLeft() >= numRuns + 2 * numRounds_;
        best_.isComplete = best_.isComplete && hasTime;
        return hasTime;
    }

    /// Times each alternative, and returns them fastest first.
    std::vector<Screened> screen(const Axis& axis) {
        // The first launch of a kernel loads it, which can take this long.
        constexpr double loadingSeconds = 0.02;
        std::vector<Screened> screened;
        for (const Layer& changes : axis) {
            subject_.reached(static_cast<double>(numChangesSeen_++) / static_cast<double>(numChanges_));
            const Layer values = overlaid(best_.values, changes);
            if (std::ranges::count(tried_, values) != 0 || !hasTimeFor(1 + 2 * numRounds_)) continue;
            tried_.push_back(values);
            best_.numCandidates++;
            double seconds = subject_.time(values);
            if (seconds < best_.secondsAfter + loadingSeconds && subject_.numRunsLeft() >= ampleRuns)
                seconds = std::min(seconds, subject_.time(values));
            screened.push_back({seconds, values});
        }
        std::ranges::stable_sort(screened, {}, &Screened::seconds);
        return screened;
    }

    void challengeWith(const std::vector<Screened>& screened) {
        constexpr std::size_t maxChallengers = 3;
        for (std::size_t k = 0; k < std::min(screened.size(), maxChallengers); k++) {
            if (screened[k].seconds >= (1 - minGain / 2) * best_.secondsAfter || !hasTimeFor(numRounds_)) return;
            const Duel outcome = duel(best_.values, screened[k].values);
            if (outcome.isWon) best_.values = screened[k].values;
            best_.secondsAfter = outcome.isWon ? outcome.challengerSeconds : outcome.holderSeconds;
        }
    }

    /// The two run in turns, so that drift in the machine's speed falls on both. The challenger must win every round,
    /// or six of seven, and by more than the rounds differ among themselves.
    Duel duel(const Layer& holder, const Layer& challenger) {
        std::vector<double> holderTimes;
        std::vector<double> gains;
        int lossesLeft = numRounds_ / 7;
        for (int round = 0; round < numRounds_ && lossesLeft >= 0; round++) {
            const bool isHolderFirst = round % 2 == 0;
            const double first = subject_.time(isHolderFirst ? holder : challenger);
            const double second = subject_.time(isHolderFirst ? challenger : holder);
            holderTimes.push_back(isHolderFirst ? first : second);
            gains.push_back(1 - (isHolderFirst ? second / first : first / second));
            if (gains.back() <= 0) lossesLeft--;
        }
        const double gain = median(gains);
        for (double& each : gains) each = std::abs(each - gain);
        const double noise = 2 * median(gains);
        const double seconds = median(holderTimes);
        return {seconds, (1 - gain) * seconds, lossesLeft >= 0 && gain > std::max(minGain, noise)};
    }

    Subject& subject_;
    Layer defaults_;
    std::vector<Layer> tried_;
    Finding best_;
    int numRounds_ = 0;
    std::size_t numChanges_ = 0;
    std::size_t numChangesSeen_ = 0;
};

}  // namespace

Finding search(Subject& subject, const Layer& defaults, double seconds, const std::vector<Axis>& axes) {
    return Search(subject, defaults, seconds).run(axes);
}

}  // namespace quest::tuning
