#include "simulate/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/base/errors.hpp"
#include "core/state/probabilities.hpp"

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

/// The qubits to sample, and the bits that record each. Their order makes ascending outcomes give ascending keys.
struct Layout {
    std::vector<int> places;
    std::vector<std::vector<Index>> positions;
};

Layout layOut(std::span<const OutputBit> bits) {
    Layout layout;
    for (Index position = std::ssize(bits); position-- > 0;) {
        if (bits[position].place < 0) continue;
        const auto k = std::ranges::find(layout.places, bits[position].place) - layout.places.begin();
        if (k == std::ssize(layout.places)) {
            layout.places.push_back(bits[position].place);
            layout.positions.emplace_back();
        }
        layout.positions[k].push_back(position);
    }
    std::ranges::reverse(layout.places);
    std::ranges::reverse(layout.positions);
    return layout;
}

/// Very many shots of a few qubits are divided between the outcomes, in a time that does not grow with their number.
std::vector<OutcomeCount> draw(Register& state, std::span<const int> places, Index numShots, RandomStream& random) {
    constexpr Index manyShots = 1 << 22;
    constexpr std::size_t fewQubits = 18;
    if (places.empty()) return {{0, numShots}};
    if (numShots < manyShots || places.size() > fewQubits) return state::sample(state, places, numShots, random());
    std::vector<Real> probabilities(bit(static_cast<int>(places.size())));
    state::probabilitiesOfAllOutcomes(state, places, probabilities.data());
    return drawMultinomial(numShots, probabilities, random);
}

void misread(std::span<const OutputBit> bits, RandomStream& random, Counts& counts) {
    std::map<int, std::vector<Index>> positionsOfMeasurement;
    for (Index position = 0; position < std::ssize(bits); position++)
        if (bits[position].flips != FlipProbabilities{})
            positionsOfMeasurement[bits[position].measurement].push_back(position);
    for (const auto& [measurement, positions] : positionsOfMeasurement)
        counts.misread(positions, bits[positions[0]].flips, random);
}

Counts sampleWithFlips(Register& state, std::span<const OutputBit> bits, Index numShots, RandomStream& random,
                       const Counts& model) {
    Counts::Key key = model.zeroKey();
    for (Index position = 0; position < std::ssize(bits); position++)
        if (bits[position].value) Counts::flip(key, {&position, 1});

    const Layout layout = layOut(bits);
    Counts drawn = model.holding(draw(state, layout.places, numShots, random), key, layout.positions);
    misread(bits, random, drawn);
    return drawn;
}

}  // namespace

/// The median of the uniform numbers has a beta distribution. Drawing it decides half of them: those on the other side
/// of it from `probability`. The loop repeats this on the other half.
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
    // The weights are summed from the end, so that the last possible outcome has a share of exactly 1.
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

Index drawOne(std::span<const Real> weights, RandomStream& random) {
    Real rest = random.uniform();
    Index chosen = 0;
    for (Index k = 0; k < std::ssize(weights) && rest >= 0; k++) {
        if (weights[k] > 0) chosen = k;
        rest -= weights[k];
    }
    return chosen;
}

Counts sampleBits(Register& state, const Outputs& outputs, Index numShots, RandomStream& random, const Counts& model) {
    if (outputs.readouts.empty()) return sampleWithFlips(state, outputs.bits, numShots, random, model);
    Counts drawn = sampleWithFlips(state, outputs.bits, numShots, random, Counts({std::ssize(outputs.bits)}));

    std::vector<Index> numUses(outputs.bits.size());
    for (const Index position : outputs.reported) numUses[position]++;
    for (const Outputs::Readout& readout : outputs.readouts)
        for (const Index position : readout.inputs) numUses[position]++;
    for (const Outputs::Readout& readout : outputs.readouts) {
        std::vector<Index> spent;
        for (const Index position : readout.inputs)
            if (--numUses[position] == 0) spent.push_back(position);
        drawn.misread(*readout.error, readout.inputs, readout.results, spent, random);
    }
    return drawn.gathered(model, outputs.reported);
}

}  // namespace quest::circuit
