#include "core/state/probabilities.hpp"

#include <algorithm>
#include <vector>

#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/state/access.hpp"
#include "core/state/parts/piecewise.hpp"

namespace quest::state {

namespace {

/// Adds to `given` the condition that `qubits` have the values in `outcome`.
Controls narrowed(Controls given, std::span<const int> qubits, Index outcome) {
    for (const int qubit : qubits) {
        given.mask |= bit(qubit);
        given.values |= static_cast<Mask>(outcome & 1) << qubit;
        outcome >>= 1;
    }
    return given;
}

Domain domainOf(Register& source, Controls given) {
    const BitMap bitOf = populationBitsOf(source);
    return Domain::of(source.numQubits(), {bitOf(given.mask), bitOf(given.values)});
}

/// As StateKernels::sumPopulations, over all ranks.
std::vector<Real> sumPopulations(Register& source, Domain domain, Mask kept) {
    StateKernels& kernels = source.flushed().kernels();
    if (!source.isDistributed()) return kernels.sumPopulations(populationsOf(source), domain, kept);
    std::vector<Real> sums(powerOfTwo(countBits(kept)));
    const std::optional<Controls> own = ownBasisStates(source);
    if (own && ((own->values ^ domain.fixed) & own->mask & ~domain.varying) == 0) {
        const Mask free = ~own->mask;
        const std::vector<Real> part =
            kernels.sumPopulations(populationsOf(source), {domain.varying & free, domain.fixed & free}, kept & free);
        const Mask places = extractBits(free, kept);
        const Mask first = extractBits(own->values, kept);
        for (Mask k = 0; k < part.size(); k++) sums[first | depositBits(k, places)] = part[k];
    }
    ranks::sum(sums.data(), std::ssize(sums));
    return sums;
}

/// The weight of each outcome of `qubits` among the basis states that `given` admits.
template <typename U>
void sumOutcomes(Register& source, std::span<const int> qubits, Controls given, U* weights) {
    noteQubits(source, qubits);
    noteArguments(source, Fingerprint().add(given.mask, given.values));
    const BitMap bitOf = populationBitsOf(source);
    const Mask kept = bitOf(narrowed({}, qubits, 0).mask);
    const Domain domain = domainOf(source, given);
    const std::vector<Real> sums = sumPopulations(source, domain, kept);

    BitRoutes sumOf;
    for (int k = 0; k < std::ssize(qubits); k++) sumOf.add(k, countBits(kept & lowBits(bitOf[qubits[k]])));
    for (Mask outcome = 0; outcome < sums.size(); outcome++) weights[outcome] = static_cast<U>(sums[sumOf(outcome)]);
}

/// Adds the weights before the chosen outcome to `cumulative`.
Index chooseOutcome(const std::vector<Real>& weights, Real threshold, Real& cumulative) {
    Index chosen = std::ssize(weights) - 1;
    Real running = cumulative;
    for (Index outcome = 0; outcome < std::ssize(weights) && !(running > threshold); outcome++) {
        if (weights[outcome] > 0) {
            chosen = outcome;
            cumulative = running;
        }
        running += weights[outcome];
    }
    return chosen;
}

}  // namespace

Real probabilityOf(Register& source, Controls outcome) {
    Real probability = 0;
    sumOutcomes(source, {}, outcome, &probability);
    return probability;
}

std::unique_ptr<PendingSum> startProbabilityOf(Register& source, Controls outcome) {
    if (source.isDistributed()) return std::make_unique<ReadySum>(probabilityOf(source, outcome));
    return source.flushed().kernels().startSumPopulations(populationsOf(source), domainOf(source, outcome));
}

std::vector<Real> probabilitiesGiven(Register& source, std::span<const int> qubits, Controls given) {
    std::vector<Real> weights(std::size_t{1} << qubits.size());
    sumOutcomes(source, qubits, given, weights.data());
    return weights;
}

template <typename U>
void probabilitiesOfAllOutcomes(Register& source, std::span<const int> qubits, U* probabilities) {
    const std::size_t numLow = std::min<std::size_t>(qubits.size(), partBits);
    const std::span<const int> high = qubits.subspan(numLow);
    for (Index part = 0; part < Index{1} << high.size(); part++) {
        if (part > 0 && !source.isDistributed()) throwIfInterrupted();
        sumOutcomes(source, qubits.first(numLow), narrowed({}, high, part), probabilities + (part << numLow));
    }
}

template void probabilitiesOfAllOutcomes(Register&, std::span<const int>, float*);
template void probabilitiesOfAllOutcomes(Register&, std::span<const int>, double*);
template void probabilitiesOfAllOutcomes(Register&, std::span<const int>, long double*);

LikelyOutcome outcomeAtThreshold(Register& source, std::span<const int> qubits, Real threshold) {
    // The most significant qubits are settled first, so each step reads a small share of what the last one did.
    constexpr std::size_t maxQubitsPerStep = 10;
    LikelyOutcome result;
    Controls given;
    Real cumulative = 0;
    do {
        const std::span<const int> step = qubits.last(std::min(qubits.size(), maxQubitsPerStep));
        qubits = qubits.first(qubits.size() - step.size());
        std::vector<Real> weights(std::size_t{1} << step.size());
        sumOutcomes(source, step, given, weights.data());
        const Index chosen = chooseOutcome(weights, threshold, cumulative);
        given = narrowed(given, step, chosen);
        result = {(result.outcome << step.size()) | chosen, weights[chosen]};
    } while (!qubits.empty());
    return result;
}

Real purity(Register& source) {
    Store& store = source.flushed();
    const Complex own =
        source.isInParts() ? piecewise::innerProduct(store, store) : store.kernels().innerProduct(store.data());
    const Real squaredNorm = summedOverRanks(source, own).real();
    return source.isDensityMatrix() ? squaredNorm : squaredNorm * squaredNorm;
}

std::vector<OutcomeCount> sample(Register& source, std::span<const int> qubits, Index numShots, std::uint64_t key) {
    noteQubits(source, qubits);
    noteArguments(source, Fingerprint().add(numShots, key));
    Shots shots{numShots, key, {}};
    for (int k = 0; k < std::ssize(qubits); k++) shots.outcomeOf.add(qubits[k], k);
    // Shots are drawn in order of basis state. Only an undistributed density matrix is numbered so without reordering.
    Store& store = source.isDensityMatrix() && !source.isDistributed() ? source.flushed() : source.ordered();
    shots.firstState = source.firstIndex() >> (source.isDensityMatrix() ? source.numQubits() : 0);
    return store.kernels().sample(populationsOf(source), shots);
}

}  // namespace quest::state
