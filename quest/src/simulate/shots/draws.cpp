#include "simulate/shots/draws.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/base/errors.hpp"

namespace quest::circuit {

namespace {

/// No shot has this number, and no draw has either, so the bits that it selects are free for other uses.
constexpr std::uint64_t unusedNumber = UINT64_MAX;

// Where the method of a draw changes, rounding can change its answer. So these two avoid the values that circuits have.
constexpr double maxMeanToInvert = 10 * std::numbers::pi;
constexpr double maxProbabilityToInvert = std::numbers::egamma;

double drawNormal(RandomStream& random) {
    const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
    return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

/// Marsaglia and Tsang's method, for a shape of at least 1.
double drawGamma(Index shape, RandomStream& random) {
    const double d = static_cast<double>(shape) - (1.0 / 3);
    while (true) {
        const double x = drawNormal(random);
        const double offset = x / (3 * std::sqrt(d));
        if (offset <= -1) continue;
        const double growth = offset * (3 + (offset * (3 + offset)));  // (1 + offset)^3 - 1, without cancellation.
        if (std::log(1 - random.uniform()) < (x * x / 2) + (d * (std::log1p(growth) - growth))) return d * (1 + growth);
    }
}

/// Walks up the binomial distribution until it has passed `uniform`. The time grows with the answer.
Index invertBinomial(Index count, double probability, double uniform) {
    const auto trials = static_cast<double>(count);
    if (uniform < 1 - (trials * probability)) return 0;  // That is a lower bound on the chance of 0.
    const double odds = probability / (1 - probability);
    double chance = std::exp(trials * std::log1p(-probability));
    Index drawn = 0;
    for (; drawn < count && uniform >= chance && chance > 0; drawn++) {
        uniform -= chance;
        chance *= odds * static_cast<double>(count - drawn) / static_cast<double>(drawn + 1);
    }
    return drawn;
}

void checkTotal(Real total) {
    if (!(total > 0) || !std::isfinite(total))
        throw InputError("The state cannot be measured, as it is zero or not finite.");
}

/// Calls take(outcome, its count) for each outcome that occurs. `remaining` is scratch memory.
template <typename Take>
void forEachDrawnOutcome(Index count, std::span<const Real> weights, RandomStream& random, std::vector<Real>& remaining,
                         const Take& take) {
    // The weights are summed from the end, so that the last possible outcome has a share of exactly 1.
    remaining.resize(weights.size());
    Real total = 0;
    for (std::size_t k = weights.size(); k-- > 0;) remaining[k] = total += std::max<Real>(weights[k], 0);
    checkTotal(total);
    for (Index k = 0; count > 0; k++) {
        const Index drawn = drawBinomial(count, static_cast<double>(weights[k] / remaining[k]), random);
        if (drawn > 0) take(k, drawn);
        count -= drawn;
    }
}

}  // namespace

/// The median of the uniform numbers has a beta distribution. Drawing it decides half of them: those on the other side
/// of it from `probability`. The loop repeats this on the other half, until few are expected on one side.
Index drawBinomial(Index count, double probability, RandomStream& random) {
    probability = std::clamp(probability, 0.0, 1.0);
    for (Index numBelow = 0;;) {
        const bool areMostBelow = probability > maxProbabilityToInvert;
        const double rarer = areMostBelow ? 1 - probability : probability;
        if (static_cast<double>(count) * rarer < maxMeanToInvert) {
            const Index numRare = invertBinomial(count, rarer, random.uniform());
            return numBelow + (areMostBelow ? count - numRare : numRare);
        }
        const Index rank = (count / 2) + 1;
        const double lower = drawGamma(rank, random);
        const double median = lower / (lower + drawGamma(count + 1 - rank, random));
        if (median < probability) {
            numBelow += rank;
            count -= rank;
            probability = (probability - median) / (1 - median);
        } else {
            count = rank - 1;
            probability /= median;
        }
    }
}

std::vector<OutcomeCount> drawMultinomial(Index count, std::span<const Real> weights, RandomStream& random) {
    std::vector<Real> remaining;
    std::vector<OutcomeCount> outcomes;
    forEachDrawnOutcome(count, weights, random, remaining,
                        [&](Index outcome, Index drawn) { outcomes.push_back({outcome, drawn}); });
    return outcomes;
}

Index drawOne(std::span<const Real> weights, RandomStream& random) {
    Real rest = random.uniform();
    Index chosen = 0;
    for (Index k = 0; k < std::ssize(weights) && rest >= 0; k++) {
        if (weights[k] > 0) chosen = k;
        rest -= weights[k];
    }
    return chosen;
}

void findExcessWeights(std::span<const Real> weights, std::span<const Real> minProbabilities,
                       std::vector<Real>& probabilities) {
    const Real total = std::accumulate(weights.begin(), weights.end(), Real{0});
    probabilities.resize(weights.size());
    for (std::size_t k = 0; k < weights.size(); k++)
        probabilities[k] = excessWeight(weights[k], total, minProbabilities[k]);
    if (std::ranges::max(probabilities) == 0) probabilities.assign(weights.begin(), weights.end());
}

RandomStream streamAtEnd(std::uint64_t seed, Index leader) {
    return RandomStream(philox(seed, leader, unusedNumber).low);
}

RandomStream streamOfRecord(std::uint64_t seed) { return RandomStream(philox(seed, unusedNumber, 0).high); }

ShotDivider::ShotDivider(std::uint64_t seed) : seed_(seed), followersKey_(philox(seed, unusedNumber, 0).low) {}

int ShotDivider::leadersBranch(Index leader, std::uint64_t draw, std::span<const Real> probabilities) const {
    checkTotal(std::reduce(probabilities.begin(), probabilities.end()));
    return pickBranch(leadersDraw(seed_, leader, draw), static_cast<int>(probabilities.size()),
                      [&](int branch) { return probabilities[branch]; });
}

std::span<const ShotPart> ShotDivider::divide(ShotGroup group, int leadersBranch, std::uint64_t draw,
                                              std::span<const Real> probabilities) {
    parts_.assign(1, {leadersBranch, {group.first, 1}});
    if (group.count == 1) return parts_;
    RandomStream random(followersKey_ + draw, group.first);
    forEachDrawnOutcome(group.count - 1, probabilities, random, remaining_, [&](Index branch, Index count) {
        if (branch == leadersBranch)
            parts_[0].group.count += count;
        else
            parts_.push_back({static_cast<int>(branch), {0, count}});
    });
    for (std::size_t k = 1; k < parts_.size(); k++)
        parts_[k].group.first = parts_[k - 1].group.first + parts_[k - 1].group.count;
    return parts_;
}

}  // namespace quest::circuit
