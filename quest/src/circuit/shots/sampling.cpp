#include "circuit/shots/sampling.hpp"

#include <algorithm>
#include <map>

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
    const std::uint64_t seed = random();
    const std::vector<OutcomeCount> outcomes = layout.places.empty()
                                                   ? std::vector<OutcomeCount>{{0, numShots}}
                                                   : state::sample(state, layout.places, numShots, seed);
    Counts drawn = counts.emptyCopy();
    drawn.reserve(std::ssize(outcomes));
    Index previous = 0;
    for (const auto [outcome, count] : outcomes) {
        for (const int k : BitsOf(outcome ^ previous)) Counts::flip(key, layout.positions[k]);
        drawn.add(key, count);
        previous = outcome;
    }
    misread(bits, random, drawn);
    counts.add(std::move(drawn));
}

}  // namespace quest::circuit
