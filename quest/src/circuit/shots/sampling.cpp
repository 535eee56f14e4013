#include "circuit/shots/sampling.hpp"

#include <algorithm>
#include <map>

#include "circuit/shots/binomial.hpp"
#include "core/state/probabilities.hpp"
#include "core/state/sampling.hpp"

namespace quest::circuit {

namespace {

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

}  // namespace

void sampleBits(Register& state, std::span<const OutputBit> bits, Index numShots, RandomStream& random,
                Counts& counts) {
    Counts::Key key = counts.zeroKey();
    for (Index position = 0; position < std::ssize(bits); position++)
        if (bits[position].value) Counts::flip(key, {&position, 1});

    const Layout layout = layOut(bits);
    Counts drawn = counts.holding(draw(state, layout.places, numShots, random), key, layout.positions);
    misread(bits, random, drawn);
    counts.add(std::move(drawn));
}

}  // namespace quest::circuit
