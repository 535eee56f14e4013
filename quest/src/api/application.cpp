#include "api/application.hpp"

#include "api/support/check_arguments.hpp"
#include "api/support/check_operators.hpp"
#include "api/support/check_registers.hpp"
#include "api/support/pauli_sums.hpp"
#include "core/backend/kernels/diagonals.hpp"
#include "core/operations/gates.hpp"
#include "core/state/wide_operators.hpp"

namespace quest::api {

namespace {

/// Takes the same branch of the power as the kernels do for wider diagonals.
Complex raised(Complex base, Complex exponent) {
    if (exponent == Real{1}) return base;
    const auto [re, im] = kernels::principalPower(toAmplitude<Real>(base), toAmplitude<Real>(exponent));
    return {re, im};
}

}  // namespace

Application::Application(const Qureg& qureg, Side side, ControlList controls)
    : target_(qureg), side_(side), givenControls_(controls) {
    if (side == Side::right) checkDensityMatrix(*target_);
}

Mask Application::checkOperands(const int* targets, int count) {
    const Mask mask = checkTargets(*target_, targets, count);
    controls_ = checkControls(*target_, givenControls_, mask);
    return mask;
}

Targets Application::checkOperands(int first, int second) {
    checkOperands(std::array{first, second}.data(), 2);
    return {first, second};
}

PauliMasks Application::checkOperands(PauliStr str) {
    const PauliMasks string = masksOf(str);
    controls_ = checkControls(*target_, givenControls_, checkSupport(target_->numQubits(), string));
    return string;
}

void Application::submit(Operation operation) {
    if (side_ == Side::both)
        target_->apply(std::move(operation));
    else if (side_ == Side::left)
        target_->applyToVector(std::move(operation));
    else
        target_->applyOnRight(std::move(operation));
}

void Application::submitDense(Targets targets, const qcomp* matrix) {
    const Index size = powerOfTwo(targets.size());
    checkFitsOnRank(*target_, targets.size());
    if (side_ == Side::both) checkProperty(notUnitary, [&] { return validation::isUnitary(matrix, size); });
    submit(Operation::dense(targets, {matrix, matrix + size * size}, controls_));
}

void Application::submitDiagonal(Targets targets, std::span<const qcomp> diagonal) {
    if (side_ == Side::both) checkProperty(notUnitary, [&] { return validation::haveUnitMagnitudes(diagonal); });
    submit(Operation::diagonal(targets, {diagonal.begin(), diagonal.end()}, controls_));
}

void Application::submitPhase(Mask targets, Complex factor) {
    submit(gates::phase(factor, {controls_.mask | targets, controls_.values | targets}));
}

void Application::submitRotation(PauliMasks string, Complex angle) {
    checkFinite(angle, "angle");
    submit(angle.imag() == 0 ? gates::pauliRotation(string, angle.real(), controls_)
                             : gates::pauliRotation(string, angle, controls_));
}

template <typename Diagonal>
Elements Application::checkDiagonal(const Diagonal& matrix, int numTargets, Complex exponent) const {
    const Elements elements = syncedElements(matrix);
    checkWidth(matrix.numQubits, numTargets);
    checkAlways(!elements.isDistributed || target_->isDistributed(),
                "The matrix is distributed, but the Qureg is not. Deploy them alike.");
    checkFinite(exponent, "exponent");
    if (side_ == Side::both) checkUnitaryPower(matrix, exponent);
    checkPowerExists(matrix, exponent);
    return elements;
}

void Application::applyCompMatr1(int target, const CompMatr1& matrix) {
    checkOperands(target);
    checkFixedSize(matrix.numQubits, matrix.numRows, 1);
    submitDense({target}, reinterpret_cast<const qcomp*>(&matrix.elems));
}

void Application::applyCompMatr2(int target1, int target2, const CompMatr2& matrix) {
    const Targets targets = checkOperands(target1, target2);
    checkFixedSize(matrix.numQubits, matrix.numRows, 2);
    submitDense(targets, reinterpret_cast<const qcomp*>(&matrix.elems));
}

void Application::applyCompMatr(const int* targets, int numTargets, const CompMatr& matrix) {
    checkOperands(targets, numTargets);
    const Elements elements = syncedElements(matrix);
    checkWidth(matrix.numQubits, numTargets);
    checkFitsOnRank(*target_, numTargets);
    const Index size = matrix.numRows;
    if (side_ == Side::both)
        checkProperty(notUnitary, [&] {
            return cached(matrix.isApproxUnitary, [&] { return validation::isUnitary(elements.host, size); });
        });
    if (numTargets > maxOperationTargets)
        state::applyWideMatrix(*target_, std::span(targets, numTargets), elements, side_, controls_);
    else
        submit(Operation::dense(Targets(targets, numTargets), {elements.host, elements.host + size * size}, controls_));
}

void Application::applyDiagMatr1(int target, const DiagMatr1& matrix) {
    checkOperands(target);
    checkFixedSize(matrix.numQubits, matrix.numElems, 1);
    submitDiagonal({target}, matrix.elems);
}

void Application::applyDiagMatr2(int target1, int target2, const DiagMatr2& matrix) {
    const Targets targets = checkOperands(target1, target2);
    checkFixedSize(matrix.numQubits, matrix.numElems, 2);
    submitDiagonal(targets, matrix.elems);
}

void Application::applyDiagMatr(const int* targets, int numTargets, const DiagMatr& matrix) {
    applyDiagMatrPower(targets, numTargets, matrix, 1);
}

void Application::applyDiagMatrPower(const int* targets, int numTargets, const DiagMatr& matrix, Complex exponent) {
    checkOperands(targets, numTargets);
    const Elements elements = checkDiagonal(matrix, numTargets, exponent);
    if (numTargets > maxOperationTargets) {
        state::applyWideDiagonal(*target_, std::span(targets, numTargets), elements, side_, {exponent}, controls_);
        return;
    }
    std::vector<Complex> diagonal(matrix.numElems);
    for (Index k = 0; k < matrix.numElems; k++) diagonal[k] = raised(elements.host[k], exponent);
    submit(Operation::diagonal(Targets(targets, numTargets), std::move(diagonal), controls_));
}

void Application::applyFullStateDiagMatr(const FullStateDiagMatr& matrix) { applyFullStateDiagMatrPower(matrix, 1); }

void Application::applyFullStateDiagMatrPower(const FullStateDiagMatr& matrix, Complex exponent) {
    state::applyFullStateDiagonal(*target_, checkDiagonal(matrix, target_->numQubits(), exponent), side_, {exponent});
}

void Application::applyS(int target) { submitPhase(checkOperands(target), gates::factorOfS); }

void Application::applyT(int target) { submitPhase(checkOperands(target), gates::factorOfT); }

void Application::applyHadamard(int target) {
    checkOperands(target);
    submit(gates::hadamard(target, controls_));
}

void Application::applyPauliX(int target) { applyMultiQubitNot(&target, 1); }

void Application::applyPauliY(int target) {
    const Mask mask = checkOperands(target);
    submit(gates::pauliString({mask, mask}, controls_));
}

void Application::applyPauliZ(int target) { applyPhaseFlip(&target, 1); }

void Application::applySwap(int qubit1, int qubit2) {
    checkOperands(qubit1, qubit2);
    submit(Operation::swap(qubit1, qubit2, controls_));
}

void Application::applySqrtSwap(int qubit1, int qubit2) {
    checkOperands(qubit1, qubit2);
    checkFitsOnRank(*target_, 2);
    submit(gates::sqrtSwap(qubit1, qubit2, controls_));
}

void Application::applyPauliStr(PauliStr str) {
    const PauliMasks string = checkOperands(str);
    submit(gates::pauliString(string, controls_));
}

void Application::applyMultiQubitNot(const int* targets, int numTargets) {
    const Mask mask = checkOperands(targets, numTargets);
    submit(gates::pauliString({mask, 0}, controls_));
}

void Application::applyRotateX(int target, Real angle) { submitRotation({checkOperands(target), 0}, angle); }

void Application::applyRotateY(int target, Real angle) {
    const Mask mask = checkOperands(target);
    submitRotation({mask, mask}, angle);
}

void Application::applyRotateZ(int target, Real angle) { applyPhaseGadget(&target, 1, angle); }

void Application::applyRotateAroundAxis(int target, Real angle, Real axisX, Real axisY, Real axisZ) {
    checkOperands(target);
    checkFinite(angle, "angle");
    for (const Real component : {axisX, axisY, axisZ}) checkFinite(component, "axis's component");
    checkProperty("The axis has zero length", [&] { return std::hypot(axisX, axisY, axisZ) > validation::epsilon(); });
    submit(gates::axisRotation(target, angle, {axisX, axisY, axisZ}, controls_));
}

void Application::applyPauliGadget(PauliStr str, Complex angle) { submitRotation(checkOperands(str), angle); }

void Application::applyPhaseGadget(const int* targets, int numTargets, Real angle) {
    submitRotation({0, checkOperands(targets, numTargets)}, angle);
}

void Application::applyPhaseFlip(const int* targets, int numTargets) {
    submitPhase(checkOperands(targets, numTargets), -1);
}

void Application::applyPhaseShift(const int* targets, int numTargets, Real angle) {
    const Mask mask = checkOperands(targets, numTargets);
    checkFinite(angle, "angle");
    submitPhase(mask, {std::cos(angle), std::sin(angle)});
}

void Application::applyQubitProjector(int qubit, int outcome) { applyMultiQubitProjector(&qubit, &outcome, 1); }

void Application::applyMultiQubitProjector(const int* qubits, const int* outcomes, int numQubits) {
    project(*target_, checkOutcomes(*target_, qubits, outcomes, numQubits), side_);
}

void project(Register& target, Controls outcome, Side side, Real factor) {
    const auto onVector = [&](Mask qubits) {
        const Mask rows = side == Side::right ? 0 : qubits;
        return side == Side::left || !target.isDensityMatrix() ? rows : rows | qubits << target.numQubits();
    };
    std::vector<Operation> parts = projector({onVector(outcome.mask), onVector(outcome.values)}, factor);
    const auto submitParts = [&] {
        for (Operation& part : parts) target.applyToVector(std::move(part));
    };
    if (parts.size() == 1)
        submitParts();
    else
        target.fuse(submitParts);
}

}  // namespace quest::api
