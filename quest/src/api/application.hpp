/** @file
 * Validates, lowers and submits one operator. The gates and the one-sided products share it.
 */
#pragma once

#include "api/support/check_arguments.hpp"
#include "api/support/handles.hpp"
#include "core/backend/state_kernels.hpp"
#include "quest/include/matrices.h"

namespace quest::api {

/// Each method is named after its family in the public API, and is called once.
/// With Side::both the operator is a gate, and a user's matrix must be unitary.
class Application {
public:
    Application(const Qureg& qureg, Side side, ControlList controls = {});

    void applyCompMatr1(int target, const CompMatr1& matrix);
    void applyCompMatr2(int target1, int target2, const CompMatr2& matrix);
    void applyCompMatr(const int* targets, int numTargets, const CompMatr& matrix);
    void applyDiagMatr1(int target, const DiagMatr1& matrix);
    void applyDiagMatr2(int target1, int target2, const DiagMatr2& matrix);
    void applyDiagMatr(const int* targets, int numTargets, const DiagMatr& matrix);
    void applyDiagMatrPower(const int* targets, int numTargets, const DiagMatr& matrix, Complex exponent);
    void applyFullStateDiagMatr(const FullStateDiagMatr& matrix);
    void applyFullStateDiagMatrPower(const FullStateDiagMatr& matrix, Complex exponent);

    void applyS(int target);
    void applyT(int target);
    void applyHadamard(int target);
    void applyPauliX(int target);
    void applyPauliY(int target);
    void applyPauliZ(int target);
    void applySwap(int qubit1, int qubit2);
    void applySqrtSwap(int qubit1, int qubit2);
    void applyPauliStr(PauliStr str);
    void applyMultiQubitNot(const int* targets, int numTargets);

    void applyRotateX(int target, Real angle);
    void applyRotateY(int target, Real angle);
    void applyRotateZ(int target, Real angle);
    void applyRotateAroundAxis(int target, Real angle, Real axisX, Real axisY, Real axisZ);
    void applyPauliGadget(PauliStr str, Complex angle);
    void applyPhaseGadget(const int* targets, int numTargets, Real angle);

    void applyPhaseFlip(const int* targets, int numTargets);
    void applyPhaseShift(const int* targets, int numTargets, Real angle);
    void applyQubitProjector(int qubit, int outcome);
    void applyMultiQubitProjector(const int* qubits, const int* outcomes, int numQubits);
    void applyMultiQubitProjector(const std::vector<int>& qubits, const std::vector<int>& outcomes) {
        applyMultiQubitProjector(qubits.data(), outcomes.data(), commonLength(qubits, outcomes, "qubits and outcomes"));
    }

private:
    /// These check the targets and then the controls, and set `controls_`.
    Mask checkOperands(const int* targets, int count);
    Mask checkOperands(int target) { return checkOperands(&target, 1); }
    Targets checkOperands(int first, int second);
    PauliMasks checkOperands(PauliStr str);

    void submitDense(Targets targets, const qcomp* matrix);
    void submitDiagonal(Targets targets, std::span<const qcomp> diagonal);
    void submitPhase(Mask targets, Complex factor);
    void submitRotation(PauliMasks string, Complex angle);
    void submit(Operation operation);

    template <typename Diagonal>
    Elements checkDiagonal(const Diagonal& matrix, int numTargets, Complex exponent) const;

    Locked target_;
    Side side_;
    ControlList givenControls_;
    Controls controls_;
};

/// Projects on an outcome from the given side, and multiplies every amplitude by `factor`.
void project(Register& target, Controls outcome, Side side, Real factor = 1);

}  // namespace quest::api
