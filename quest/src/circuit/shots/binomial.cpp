#include "circuit/shots/binomial.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/errors.hpp"

namespace quest::circuit {

namespace {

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

}  // namespace

/// The median of uniform numbers has a beta distribution, and settles the half of them that lies on its far side.
Index drawBinomial(Index count, double probability, RandomStream& random) {
    constexpr Index maxDirectDraws = 16;
    if (probability <= 0) return 0;
    if (probability >= 1) return count;
    Index numBelow = 0;
    while (count > maxDirectDraws) {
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
    for (; count > 0; count--) numBelow += random.uniform() < probability ? 1 : 0;
    return numBelow;
}

std::vector<OutcomeCount> drawMultinomial(Index count, std::span<const Real> weights, RandomStream& random) {
    // Summed from the end, so that the last possible outcome has a share of exactly 1.
    std::vector<Real> remaining(weights.size() + 1);
    for (std::size_t k = weights.size(); k-- > 0;) remaining[k] = remaining[k + 1] + std::max<Real>(weights[k], 0);
    if (remaining[0] == 0 || !std::isfinite(remaining[0]))
        throw InputError("The state cannot be measured, as it is zero or not finite.");
    std::vector<OutcomeCount> outcomes;
    for (Index k = 0; count > 0; k++) {
        const Index drawn = drawBinomial(count, static_cast<double>(weights[k] / remaining[k]), random);
        if (drawn > 0) outcomes.push_back({k, drawn});
        count -= drawn;
    }
    return outcomes;
}

}  // namespace quest::circuit
