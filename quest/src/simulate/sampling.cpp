#include "simulate/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/base/errors.hpp"
#include "core/state/probabilities.hpp"
#include "simulate/shots/draws.hpp"

namespace quest::circuit {

namespace {

/// The qubits whose outcomes are weighed at once. Their weights fit in a cache.
constexpr std::size_t qubitsPerStep = 18;

/// The qubits that are weighed next. They are the last, and so the most significant.
std::span<const int> firstStepOf(std::span<const int> places) {
    return places.size() <= qubitsPerStep ? places
                                          : places.last(std::min(places.size() - qubitsPerStep, qubitsPerStep));
}

/// About how many of the outcomes will occur. A choice that depended on the draws themselves would bias them.
Real expectedNumOutcomes(std::span<const Real> weights, Index numShots) {
    const Real shotsPerWeight = static_cast<Real>(numShots) / std::reduce(weights.begin(), weights.end());
    // The estimate is rounded, so that a rounding error in a weight of 0 does not change it.
    Real count = 0;
    for (const Real weight : weights) count += std::clamp<Real>(weight * shotsPerWeight, 0, 1);
    return std::round(count);
}

/// `parts` divides some shots between the outcomes of the first step of `places`. This divides each part further, and
/// so reads only those blocks of the state that have shots. `prefix` is the outcome of the qubits in `given`.
void divideFurther(Register& state, std::span<const int> places, Controls given, Index prefix,
                   const std::vector<OutcomeCount>& parts, RandomStream& random, std::vector<OutcomeCount>& outcomes) {
    const std::span<const int> step = firstStepOf(places);
    const std::span<const int> rest = places.first(places.size() - step.size());
    for (const auto& [value, count] : parts) {
        const Index outcome = (prefix << step.size()) | value;
        if (rest.empty()) {
            outcomes.push_back({outcome, count});
            continue;
        }
        if (!state.isDistributed()) throwIfInterrupted();
        Controls block = given;
        for (int k = 0; k < std::ssize(step); k++) {
            block.mask |= bit(step[k]);
            block.values |= hasBit(value, k) ? bit(step[k]) : 0;
        }
        const std::vector<Real> weights = state::probabilitiesGiven(state, firstStepOf(rest), block);
        divideFurther(state, rest, block, outcome, drawMultinomial(count, weights, random), random, outcomes);
    }
}

/// Very many shots are divided between the outcomes, in a time that does not grow with their number. They are drawn
/// one by one if they are fewer than the outcomes that would have to be weighed.
std::vector<OutcomeCount> drawOutcomes(Register& state, std::span<const int> places, Index numShots,
                                       RandomStream& random) {
    const std::uint64_t key = random();
    if (places.empty()) return {{0, numShots}};
    if (numShots < BitSampler::manyShots) return state::sample(state, places, numShots, key);
    const std::span<const int> step = firstStepOf(places);
    const std::vector<Real> weights = state::probabilitiesGiven(state, step, {});
    const int numBelow = static_cast<int>(places.size() - step.size());
    if (std::ldexp(expectedNumOutcomes(weights, numShots), numBelow) > static_cast<Real>(numShots))
        return state::sample(state, places, numShots, key);
    std::vector<OutcomeCount> outcomes;
    divideFurther(state, places, {}, 0, drawMultinomial(numShots, weights, random), random, outcomes);
    return outcomes;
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
