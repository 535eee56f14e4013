#include "quest/include/operations.h"

#include <numeric>

#include "api/application.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "core/operations/gates.hpp"
#include "quest/include/older.h"

using namespace quest;
using namespace quest::api;

namespace {

void transform(Register& target, const int* qubits, int count, bool inverse) {
    checkTargets(target, qubits, count);
    target.fuse([&] {
        for (Operation& operation : fourierTransform(std::span(qubits, count), inverse))
            target.apply(std::move(operation));
    });
}

ControlList statedControls(const std::vector<int>& controls, const std::vector<int>& states, int numControls) {
    checkAlways(std::ssize(controls) == numControls,
                "The lists of given and stated controls have {} and {} entries. Make their lengths equal.",
                controls.size(), numControls);
    return controlListOf(controls, states);
}

}  // namespace

void applyFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matrix) {
    call(__func__, [&] { Application(qureg, Side::both).applyFullStateDiagMatr(matrix); });
}

void applyFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matrix, qcomp exponent) {
    call(__func__, [&] { Application(qureg, Side::both).applyFullStateDiagMatrPower(matrix, exponent); });
}

void applyNonUnitaryPauliGadget(Qureg qureg, PauliStr str, qcomp angle) {
    call(__func__, [&] { Application(qureg, Side::both).applyPauliGadget(str, angle); });
}

void applyPhaseFlip(Qureg qureg, int target) {
    call(__func__, [&] { Application(qureg, Side::both).applyPhaseFlip(&target, 1); });
}

void applyTwoQubitPhaseFlip(Qureg qureg, int target1, int target2) {
    call(__func__, [&] { Application(qureg, Side::both).applyPhaseFlip(std::array{target1, target2}.data(), 2); });
}

void applyMultiQubitPhaseFlip(Qureg qureg, int* targets, int numTargets) {
    call(__func__, [&] { Application(qureg, Side::both).applyPhaseFlip(targets, numTargets); });
}

void applyMultiQubitPhaseFlip(Qureg qureg, std::vector<int> targets) {
    call(__func__, [&] { Application(qureg, Side::both).applyPhaseFlip(targets.data(), lengthOf(targets)); });
}

void applyPhaseShift(Qureg qureg, int target, qreal angle) {
    call(__func__, [&] { Application(qureg, Side::both).applyPhaseShift(&target, 1, angle); });
}

void applyTwoQubitPhaseShift(Qureg qureg, int target1, int target2, qreal angle) {
    call(__func__,
         [&] { Application(qureg, Side::both).applyPhaseShift(std::array{target1, target2}.data(), 2, angle); });
}

void applyMultiQubitPhaseShift(Qureg qureg, int* targets, int numTargets, qreal angle) {
    call(__func__, [&] { Application(qureg, Side::both).applyPhaseShift(targets, numTargets, angle); });
}

void applyMultiQubitPhaseShift(Qureg qureg, std::vector<int> targets, qreal angle) {
    call(__func__, [&] { Application(qureg, Side::both).applyPhaseShift(targets.data(), lengthOf(targets), angle); });
}

void applyQubitProjector(Qureg qureg, int target, int outcome) {
    call(__func__, [&] { Application(qureg, Side::both).applyQubitProjector(target, outcome); });
}

void applyMultiQubitProjector(Qureg qureg, int* qubits, int* outcomes, int numQubits) {
    call(__func__, [&] { Application(qureg, Side::both).applyMultiQubitProjector(qubits, outcomes, numQubits); });
}

void applyMultiQubitProjector(Qureg qureg, std::vector<int> qubits, std::vector<int> outcomes) {
    call(__func__, [&] { Application(qureg, Side::both).applyMultiQubitProjector(qubits, outcomes); });
}

void applyQuantumFourierTransform(Qureg qureg, int* targets, int numTargets, bool inverse) {
    call(__func__, [&] { transform(*Locked(qureg), targets, numTargets, inverse); });
}

void applyQuantumFourierTransform(Qureg qureg, std::vector<int> targets, bool inverse) {
    call(__func__, [&] { transform(*Locked(qureg), targets.data(), lengthOf(targets), inverse); });
}

void applyFullQuantumFourierTransform(Qureg qureg, bool inverse) {
    call(__func__, [&] {
        const Locked target(qureg);
        std::vector<int> qubits(qureg.numQubits);
        std::iota(qubits.begin(), qubits.end(), 0);
        transform(*target, qubits.data(), qureg.numQubits, inverse);
    });
}

// NOLINTBEGIN(performance-unnecessary-value-param): these are the signatures of QuEST 4.2.

void applyMultiStateControlledCompMatr2(Qureg qureg, std::vector<int> controls, std::vector<int> states,
                                        int numControls, int target1, int target2, CompMatr2 matrix) {
    call(__func__, [&] {
        Application(qureg, Side::both, statedControls(controls, states, numControls))
            .applyCompMatr2(target1, target2, matrix);
    });
}

void applyMultiStateControlledSqrtSwap(Qureg qureg, std::vector<int> controls, std::vector<int> states, int numControls,
                                       int qubit1, int qubit2) {
    call(__func__, [&] {
        Application(qureg, Side::both, statedControls(controls, states, numControls)).applySqrtSwap(qubit1, qubit2);
    });
}

// NOLINTEND(performance-unnecessary-value-param)
