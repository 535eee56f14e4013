#include "quest/include/operations.h"

#include "api/application.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_registers.hpp"
#include "core/state/probabilities.hpp"

using namespace quest;
using namespace quest::api;

namespace {

void collapse(Register& target, Controls outcome, Real probability) {
    project(target, outcome, Side::both, 1 / (target.isDensityMatrix() ? probability : std::sqrt(probability)));
}

/// Whether the total could have drifted from 1 through rounding, or through gates that passed as unitary. Each of
/// those may move it by the square root of epsilon.
bool isNearlyNormalised(const Register& source, Real total) {
    constexpr Real leastTolerance = 1e-4;
    const Real epsilon = epsilonFor(source);
    return std::abs(total - 1) <= std::max({epsilon, std::sqrt(epsilon), leastTolerance});
}

void checkTotal(const Register& source, Real total) {
    checkAlways(
        total > 0 && std::isfinite(total) && (!validation::isNumeric() || isNearlyNormalised(source, total)),
        "The state's total probability is {}, not 1, so it cannot be measured. Call setQuregToRenormalized first.",
        total);
}

struct Draw {
    state::LikelyOutcome chosen;
    Real total = 0;
};

Draw drawQubit(Register& source, int qubit) {
    std::array<Real, 2> weights{};
    state::probabilitiesOfAllOutcomes(source, std::span(&qubit, 1), weights.data());
    const Real total = weights[0] + weights[1];
    checkTotal(source, total);
    const bool isOne = source.drawUniform() * total > weights[0] || weights[0] <= 0;
    return {{isOne ? 1 : 0, weights[isOne ? 1 : 0]}, total};
}

Draw drawQubits(Register& source, std::span<const int> qubits) {
    const Real total = state::probabilityOf(source);
    checkTotal(source, total);
    return {state::outcomeAtThreshold(source, qubits, source.drawUniform() * total), total};
}

Index measure(const Qureg& qureg, const int* qubits, int count, qreal* probability) {
    const Locked target(qureg);
    Controls outcome{checkTargets(*target, qubits, count), 0};
    nonNull(probability, "probability");
    const auto [chosen, total] =
        count == 1 ? drawQubit(*target, *qubits) : drawQubits(*target, std::span(qubits, count));
    for (const int k : BitsOf(chosen.outcome)) outcome.values |= bit(qubits[k]);
    collapse(*target, outcome, chosen.probability);
    *probability = chosen.probability / (isNearlyNormalised(*target, total) ? total : 1);
    return chosen.outcome;
}

Real force(const Qureg& qureg, const int* qubits, const int* outcomes, int count) {
    const Locked target(qureg);
    const Controls outcome = checkOutcomes(*target, qubits, outcomes, count);
    const Real probability = state::probabilityOf(*target, outcome);
    if (validation::isNumeric())
        checkIfValidating(
            probability >= validation::epsilon(),
            "The outcome's probability is {}, below the validation epsilon of {}. Force a possible outcome.",
            probability, validation::epsilon());
    collapse(*target, outcome, probability);
    return probability;
}

Index measure(const Qureg& qureg, const int* qubits, int count) {
    qreal unused = 0;
    return measure(qureg, qubits, count, &unused);
}

}  // namespace

int applyQubitMeasurement(Qureg qureg, int target) {
    return call(__func__, [&] { return static_cast<int>(measure(qureg, &target, 1)); });
}

int applyQubitMeasurementAndGetProb(Qureg qureg, int target, qreal* probability) {
    return call(__func__, [&] { return static_cast<int>(measure(qureg, &target, 1, probability)); });
}

qreal applyForcedQubitMeasurement(Qureg qureg, int target, int outcome) {
    return call(__func__, [&] { return force(qureg, &target, &outcome, 1); });
}

qindex applyMultiQubitMeasurement(Qureg qureg, int* qubits, int numQubits) {
    return call(__func__, [&] { return measure(qureg, qubits, numQubits); });
}

qindex applyMultiQubitMeasurementAndGetProb(Qureg qureg, int* qubits, int numQubits, qreal* probability) {
    return call(__func__, [&] { return measure(qureg, qubits, numQubits, probability); });
}

qreal applyForcedMultiQubitMeasurement(Qureg qureg, int* qubits, int* outcomes, int numQubits) {
    return call(__func__, [&] { return force(qureg, qubits, outcomes, numQubits); });
}

qindex applyMultiQubitMeasurement(Qureg qureg, std::vector<int> qubits) {
    return call(__func__, [&] { return measure(qureg, qubits.data(), lengthOf(qubits)); });
}

qindex applyMultiQubitMeasurementAndGetProb(Qureg qureg, std::vector<int> qubits, qreal* probability) {
    return call(__func__, [&] { return measure(qureg, qubits.data(), lengthOf(qubits), probability); });
}

qreal applyForcedMultiQubitMeasurement(Qureg qureg, std::vector<int> qubits, std::vector<int> outcomes) {
    return call(__func__, [&] {
        return force(qureg, qubits.data(), outcomes.data(), commonLength(qubits, outcomes, "qubits and outcomes"));
    });
}
