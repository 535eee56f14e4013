#include "simulate/sampling.hpp"

#include <algorithm>
#include <map>

#include "core/state/probabilities.hpp"
#include "simulate/shots/draws.hpp"

namespace quest::circuit {

namespace {

/// Very many shots of a few qubits are divided between the outcomes, in a time that does not grow with their number.
std::vector<OutcomeCount> drawOutcomes(Register& state, std::span<const int> places, Index numShots,
                                       RandomStream& random) {
    constexpr std::size_t fewQubits = 18;
    const std::uint64_t key = random();
    if (places.empty()) return {{0, numShots}};
    if (numShots < BitSampler::manyShots || places.size() > fewQubits)
        return state::sample(state, places, numShots, key);
    std::vector<Real> probabilities(bit(static_cast<int>(places.size())));
    state::probabilitiesOfAllOutcomes(state, places, probabilities.data());
    return drawMultinomial(numShots, probabilities, random);
}

}  // namespace

BitSampler::BitSampler(std::span<const OutputBit> bits, const Counts& model)
    : model_(model.emptyCopy()), constants_(model.zeroKey()) {
    for (Index position = std::ssize(bits); position-- > 0;) {
        if (bits[position].value) Counts::flip(constants_, {&position, 1});
        if (bits[position].place < 0) continue;
        const auto k = std::ranges::find(places_, bits[position].place) - places_.begin();
        if (k == std::ssize(places_)) {
            places_.push_back(bits[position].place);
            positions_.emplace_back();
        }
        positions_[k].push_back(position);
    }
    std::ranges::reverse(places_);
    std::ranges::reverse(positions_);

    std::map<int, std::vector<Index>> positionsOfMeasurement;
    for (Index position = 0; position < std::ssize(bits); position++)
        if (bits[position].flips != FlipProbabilities{})
            positionsOfMeasurement[bits[position].measurement].push_back(position);
    for (auto& [measurement, positions] : positionsOfMeasurement)
        misreadings_.push_back({bits[positions[0]].flips, std::move(positions)});
}

Counts BitSampler::draw(Register& state, Index numShots, RandomStream& random, std::span<const Index> inverted) const {
    return report(drawOutcomes(state, places_, numShots, random), random, inverted);
}

Counts BitSampler::count(std::span<const Index> basisStates, Index numShots, RandomStream& random,
                         std::span<const Index> inverted) const {
    random();  // The key of the basis states.
    if (places_.empty()) return report({{0, numShots}}, random, inverted);
    BitRoutes outcomeOf;
    for (int k = 0; k < std::ssize(places_); k++) outcomeOf.add(places_[k], k);
    std::vector<OutcomeCount> outcomes;
    if (const std::size_t numOutcomes = bit(static_cast<int>(places_.size())); numOutcomes <= 4 * basisStates.size()) {
        outcomes.resize(numOutcomes);
        for (const Index basisState : basisStates) {
            const Mask outcome = outcomeOf(basisState);
            outcomes[outcome] = {static_cast<Index>(outcome), outcomes[outcome].count + 1};
        }
        std::erase_if(outcomes, [](const OutcomeCount& entry) { return entry.count == 0; });
        return report(outcomes, random, inverted);
    }
    std::vector<Index> drawn;
    drawn.reserve(basisStates.size());
    for (const Index basisState : basisStates) drawn.push_back(static_cast<Index>(outcomeOf(basisState)));
    std::ranges::sort(drawn);
    for (const Index outcome : drawn) {
        if (outcomes.empty() || outcomes.back().outcome != outcome) outcomes.push_back({outcome, 0});
        outcomes.back().count++;
    }
    return report(outcomes, random, inverted);
}

Counts BitSampler::report(const std::vector<OutcomeCount>& outcomes, RandomStream& random,
                          std::span<const Index> inverted) const {
    Counts::Key base = constants_;
    Counts::flip(base, inverted);
    Counts drawn = model_.holding(outcomes, base, positions_);
    for (const auto& [flips, positions] : misreadings_) drawn.misread(positions, flips, random);
    return drawn;
}

Counts sampleBits(Register& state, const Outputs& outputs, Index numShots, RandomStream& random, const Counts& model) {
    if (outputs.readouts.empty()) return BitSampler(outputs.bits, model).draw(state, numShots, random);
    Counts drawn = BitSampler(outputs.bits, Counts({std::ssize(outputs.bits)})).draw(state, numShots, random);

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
