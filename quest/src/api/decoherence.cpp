#include "quest/include/decoherence.h"

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_operators.hpp"
#include "api/support/check_registers.hpp"
#include "api/support/handles.hpp"
#include "core/operations/channels.hpp"
#include "core/state/initialisations.hpp"
#include "core/state/wide_operators.hpp"

using namespace quest;
using namespace quest::api;

namespace {

using Superoperator = Operation (*)(Targets targets, Real probability, int numQubits);

template <auto errorsOf>
Operation uniform(Targets targets, Real probability, int numQubits) {
    return channels::pauliNoise(targets, errorsOf(targets.size(), probability), numQubits);
}

Operation damping(Targets targets, Real probability, int numQubits) {
    return channels::damping(targets[0], probability, numQubits);
}

/// A probability of zero does nothing, so it is accepted even for a state vector.
void mix(const Qureg& qureg, std::initializer_list<int> targets, Real probability, Real maximum,
         Superoperator channel) {
    const Locked target(qureg);
    checkTargets(*target, targets.begin(), lengthOf(targets));
    checkProbability(probability, maximum);
    if (probability == 0) return;
    checkDensityMatrix(*target);
    target->applyToVector(channel(targets, probability, qureg.numQubits));
}

void checkPauliProbabilities(qreal x, qreal y, qreal z) {
    for (const qreal probability : {x, y, z}) checkProbability(probability);
    const qreal none = 1 - x - y - z;
    checkIfValidating(std::max({x, y, z}) <= none,
                      "The probabilities {}, {} and {} leave {} for no error. Make none of them larger than that.", x,
                      y, z, none);
}

void applySuperoperator(Register& density, std::span<const int> targets, const SuperOp& superop) {
    const Elements elements = syncedElements(superop);
    const int count = lengthOf(targets);
    checkWidth(superop.numQubits, count);
    checkFitsOnRank(density, 2 * count);
    if (count <= channels::maxTargets) {
        std::vector<Complex> matrix(elements.host, elements.host + superop.numRows * superop.numRows);
        density.applyToVector(
            channels::superoperator(Targets(targets.data(), count), std::move(matrix), density.numQubits()));
        return;
    }
    std::vector<int> rowsThenColumns(targets.begin(), targets.end());
    for (const int qubit : targets) rowsThenColumns.push_back(qubit + density.numQubits());
    state::applyWideMatrix(density, rowsThenColumns, elements, Side::left);
}

void checkCptp(const KrausMap& map) {
    checkProperty("The Kraus map does not preserve the trace", [&] {
        return cached(map.isApproxCPTP, [&] {
            return validation::preservesTrace(std::span(map.matrices, map.numMatrices), map.numRows);
        });
    });
}

void mixMap(const Qureg& qureg, const int* targets, int numTargets, const KrausMap& map) {
    const Locked density(qureg);
    checkDensityMatrix(*density);
    checkTargets(*density, targets, numTargets);
    recordOf(map);
    checkCptp(map);
    applySuperoperator(*density, std::span(targets, numTargets), map.superop);
}

void mixSuperoperator(const Qureg& qureg, const int* targets, int numTargets, const SuperOp& superop) {
    const Locked density(qureg);
    checkDensityMatrix(*density);
    checkTargets(*density, targets, numTargets);
    applySuperoperator(*density, std::span(targets, numTargets), superop);
}

}  // namespace

void mixDephasing(Qureg qureg, int target, qreal prob) {
    call(__func__, [&] { mix(qureg, {target}, prob, 1.0 / 2, uniform<channels::dephasing>); });
}

void mixTwoQubitDephasing(Qureg qureg, int target1, int target2, qreal prob) {
    call(__func__, [&] { mix(qureg, {target1, target2}, prob, 3.0 / 4, uniform<channels::dephasing>); });
}

void mixDepolarising(Qureg qureg, int target, qreal prob) {
    call(__func__, [&] { mix(qureg, {target}, prob, 3.0 / 4, uniform<channels::depolarising>); });
}

void mixTwoQubitDepolarising(Qureg qureg, int target1, int target2, qreal prob) {
    call(__func__, [&] { mix(qureg, {target1, target2}, prob, 15.0 / 16, uniform<channels::depolarising>); });
}

void mixDamping(Qureg qureg, int target, qreal prob) {
    call(__func__, [&] { mix(qureg, {target}, prob, 1, damping); });
}

void mixPaulis(Qureg qureg, int target, qreal probX, qreal probY, qreal probZ) {
    call(__func__, [&] {
        const Locked density(qureg);
        checkTargets(*density, &target, 1);
        checkPauliProbabilities(probX, probY, probZ);
        if (probX == 0 && probY == 0 && probZ == 0) return;
        checkDensityMatrix(*density);
        const std::array<PauliTerm, 3> errors{{{{1, 0}, probX}, {{1, 1}, probY}, {{0, 1}, probZ}}};
        density->applyToVector(channels::pauliNoise({target}, errors, qureg.numQubits));
    });
}

void mixQureg(Qureg qureg, Qureg other, qreal prob) {
    call(__func__, [&] {
        const LockedTogether held(qureg, other);
        checkProbability(prob);
        checkDensityMatrix(held[0]);
        checkSameSize(held[0], held[1]);
        checkDistributedAlike(held[0], held[1]);
        state::mixWith(held[0], held[1], prob);
    });
}

void mixKrausMap(Qureg qureg, int* targets, int numTargets, KrausMap map) {
    call(__func__, [&] { mixMap(qureg, targets, numTargets, map); });
}

void mixKrausMap(Qureg qureg, std::vector<int> targets, KrausMap map) {
    call(__func__, [&] { mixMap(qureg, targets.data(), lengthOf(targets), map); });
}

void mixSuperOp(Qureg qureg, int* targets, int numTargets, SuperOp superop) {
    call(__func__, [&] { mixSuperoperator(qureg, targets, numTargets, superop); });
}

void mixSuperOp(Qureg qureg, std::vector<int> targets, SuperOp superop) {
    call(__func__, [&] { mixSuperoperator(qureg, targets.data(), lengthOf(targets), superop); });
}
