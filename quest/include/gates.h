/** @file
 * The gates that have controlled forms. A gate U sends psi to U psi, and rho to U rho U^dagger. Global phases are kept.
 *
 * Lists of qubits need not be sorted, but no qubit may appear twice in one call. There may be no controls, and then
 * their list may be null. A null list of states means that all are 1.
 */
#ifndef QUEST_GATES_H
#define QUEST_GATES_H

#include "quest/include/matrices.h"
#include "quest/include/paulis.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

QUEST_BEGIN_C_LINKAGE

/** @name Matrices */

/// Applies a unitary 2 by 2 matrix.
void applyCompMatr1(Qureg qureg, int target, CompMatr1 matrix);

/// applyCompMatr1() where `control` is 1.
void applyControlledCompMatr1(Qureg qureg, int control, int target, CompMatr1 matrix);

/// applyCompMatr1() where every control is 1.
void applyMultiControlledCompMatr1(Qureg qureg, int* controls, int numControls, int target, CompMatr1 matrix);

/// applyCompMatr1() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledCompMatr1(Qureg qureg, int* controls, int* states, int numControls, int target,
                                        CompMatr1 matrix);

/// Applies a unitary 4 by 4 matrix. `target1` is the low bit of its indices.
void applyCompMatr2(Qureg qureg, int target1, int target2, CompMatr2 matrix);

/// applyCompMatr2() where `control` is 1.
void applyControlledCompMatr2(Qureg qureg, int control, int target1, int target2, CompMatr2 matrix);

/// applyCompMatr2() where every control is 1.
void applyMultiControlledCompMatr2(Qureg qureg, int* controls, int numControls, int target1, int target2,
                                   CompMatr2 matrix);

/// applyCompMatr2() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledCompMatr2(Qureg qureg, int* controls, int* states, int numControls, int target1,
                                        int target2, CompMatr2 matrix);

/// Applies a unitary matrix of any size. `targets[k]` is bit k of its indices.
void applyCompMatr(Qureg qureg, int* targets, int numTargets, CompMatr matrix);

/// applyCompMatr() where `control` is 1.
void applyControlledCompMatr(Qureg qureg, int control, int* targets, int numTargets, CompMatr matrix);

/// applyCompMatr() where every control is 1.
void applyMultiControlledCompMatr(Qureg qureg, int* controls, int numControls, int* targets, int numTargets,
                                  CompMatr matrix);

/// applyCompMatr() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledCompMatr(Qureg qureg, int* controls, int* states, int numControls, int* targets,
                                       int numTargets, CompMatr matrix);

/// Applies a unitary diagonal of 2 elements.
void applyDiagMatr1(Qureg qureg, int target, DiagMatr1 matrix);

/// applyDiagMatr1() where `control` is 1.
void applyControlledDiagMatr1(Qureg qureg, int control, int target, DiagMatr1 matrix);

/// applyDiagMatr1() where every control is 1.
void applyMultiControlledDiagMatr1(Qureg qureg, int* controls, int numControls, int target, DiagMatr1 matrix);

/// applyDiagMatr1() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledDiagMatr1(Qureg qureg, int* controls, int* states, int numControls, int target,
                                        DiagMatr1 matrix);

/// Applies a unitary diagonal of 4 elements. `target1` is the low bit of its index.
void applyDiagMatr2(Qureg qureg, int target1, int target2, DiagMatr2 matrix);

/// applyDiagMatr2() where `control` is 1.
void applyControlledDiagMatr2(Qureg qureg, int control, int target1, int target2, DiagMatr2 matrix);

/// applyDiagMatr2() where every control is 1.
void applyMultiControlledDiagMatr2(Qureg qureg, int* controls, int numControls, int target1, int target2,
                                   DiagMatr2 matrix);

/// applyDiagMatr2() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledDiagMatr2(Qureg qureg, int* controls, int* states, int numControls, int target1,
                                        int target2, DiagMatr2 matrix);

/// Applies a unitary diagonal of any size. `targets[k]` is bit k of its index.
void applyDiagMatr(Qureg qureg, int* targets, int numTargets, DiagMatr matrix);

/// applyDiagMatr() where `control` is 1.
void applyControlledDiagMatr(Qureg qureg, int control, int* targets, int numTargets, DiagMatr matrix);

/// applyDiagMatr() where every control is 1.
void applyMultiControlledDiagMatr(Qureg qureg, int* controls, int numControls, int* targets, int numTargets,
                                  DiagMatr matrix);

/// applyDiagMatr() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledDiagMatr(Qureg qureg, int* controls, int* states, int numControls, int* targets,
                                       int numTargets, DiagMatr matrix);

/// Applies a unitary diagonal with each element raised to `exponent` (the principal value), which must be real.
void applyDiagMatrPower(Qureg qureg, int* targets, int numTargets, DiagMatr matrix, qcomp exponent);

/// applyDiagMatrPower() where `control` is 1.
void applyControlledDiagMatrPower(Qureg qureg, int control, int* targets, int numTargets, DiagMatr matrix,
                                  qcomp exponent);

/// applyDiagMatrPower() where every control is 1.
void applyMultiControlledDiagMatrPower(Qureg qureg, int* controls, int numControls, int* targets, int numTargets,
                                       DiagMatr matrix, qcomp exponent);

/// applyDiagMatrPower() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledDiagMatrPower(Qureg qureg, int* controls, int* states, int numControls, int* targets,
                                            int numTargets, DiagMatr matrix, qcomp exponent);

/** @name Fixed gates */

/// Applies diag(1, i).
void applyS(Qureg qureg, int target);

/// applyS() where `control` is 1.
void applyControlledS(Qureg qureg, int control, int target);

/// applyS() where every control is 1.
void applyMultiControlledS(Qureg qureg, int* controls, int numControls, int target);

/// applyS() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledS(Qureg qureg, int* controls, int* states, int numControls, int target);

/// Applies diag(1, exp(i pi / 4)).
void applyT(Qureg qureg, int target);

/// applyT() where `control` is 1.
void applyControlledT(Qureg qureg, int control, int target);

/// applyT() where every control is 1.
void applyMultiControlledT(Qureg qureg, int* controls, int numControls, int target);

/// applyT() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledT(Qureg qureg, int* controls, int* states, int numControls, int target);

/// Applies [[1, 1], [1, -1]] / sqrt(2).
void applyHadamard(Qureg qureg, int target);

/// applyHadamard() where `control` is 1.
void applyControlledHadamard(Qureg qureg, int control, int target);

/// applyHadamard() where every control is 1.
void applyMultiControlledHadamard(Qureg qureg, int* controls, int numControls, int target);

/// applyHadamard() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledHadamard(Qureg qureg, int* controls, int* states, int numControls, int target);

/// Applies [[0, 1], [1, 0]], the NOT gate.
void applyPauliX(Qureg qureg, int target);

/// applyPauliX() where `control` is 1.
void applyControlledPauliX(Qureg qureg, int control, int target);

/// applyPauliX() where every control is 1.
void applyMultiControlledPauliX(Qureg qureg, int* controls, int numControls, int target);

/// applyPauliX() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliX(Qureg qureg, int* controls, int* states, int numControls, int target);

/// Applies [[0, -i], [i, 0]].
void applyPauliY(Qureg qureg, int target);

/// applyPauliY() where `control` is 1.
void applyControlledPauliY(Qureg qureg, int control, int target);

/// applyPauliY() where every control is 1.
void applyMultiControlledPauliY(Qureg qureg, int* controls, int numControls, int target);

/// applyPauliY() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliY(Qureg qureg, int* controls, int* states, int numControls, int target);

/// Applies diag(1, -1).
void applyPauliZ(Qureg qureg, int target);

/// applyPauliZ() where `control` is 1.
void applyControlledPauliZ(Qureg qureg, int control, int target);

/// applyPauliZ() where every control is 1.
void applyMultiControlledPauliZ(Qureg qureg, int* controls, int numControls, int target);

/// applyPauliZ() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliZ(Qureg qureg, int* controls, int* states, int numControls, int target);

/// Exchanges two qubits.
void applySwap(Qureg qureg, int qubit1, int qubit2);

/// applySwap() where `control` is 1.
void applyControlledSwap(Qureg qureg, int control, int qubit1, int qubit2);

/// applySwap() where every control is 1.
void applyMultiControlledSwap(Qureg qureg, int* controls, int numControls, int qubit1, int qubit2);

/// applySwap() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledSwap(Qureg qureg, int* controls, int* states, int numControls, int qubit1, int qubit2);

/// Applies [[1 + i, 1 - i], [1 - i, 1 + i]] / 2 to the states 01 and 10 of two qubits.
void applySqrtSwap(Qureg qureg, int qubit1, int qubit2);

/// applySqrtSwap() where `control` is 1.
void applyControlledSqrtSwap(Qureg qureg, int control, int qubit1, int qubit2);

/// applySqrtSwap() where every control is 1.
void applyMultiControlledSqrtSwap(Qureg qureg, int* controls, int numControls, int qubit1, int qubit2);

/// applySqrtSwap() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledSqrtSwap(Qureg qureg, int* controls, int* states, int numControls, int qubit1,
                                       int qubit2);

/// Applies a tensor product of Paulis.
void applyPauliStr(Qureg qureg, PauliStr str);

/// applyPauliStr() where `control` is 1.
void applyControlledPauliStr(Qureg qureg, int control, PauliStr str);

/// applyPauliStr() where every control is 1.
void applyMultiControlledPauliStr(Qureg qureg, int* controls, int numControls, PauliStr str);

/// applyPauliStr() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliStr(Qureg qureg, int* controls, int* states, int numControls, PauliStr str);

/// Applies X to each target.
void applyMultiQubitNot(Qureg qureg, int* targets, int numTargets);

/// applyMultiQubitNot() where `control` is 1.
void applyControlledMultiQubitNot(Qureg qureg, int control, int* targets, int numTargets);

/// applyMultiQubitNot() where every control is 1.
void applyMultiControlledMultiQubitNot(Qureg qureg, int* controls, int numControls, int* targets, int numTargets);

/// applyMultiQubitNot() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledMultiQubitNot(Qureg qureg, int* controls, int* states, int numControls, int* targets,
                                            int numTargets);

/** @name Rotations */

/// Applies exp(-i angle X / 2).
void applyRotateX(Qureg qureg, int target, qreal angle);

/// applyRotateX() where `control` is 1.
void applyControlledRotateX(Qureg qureg, int control, int target, qreal angle);

/// applyRotateX() where every control is 1.
void applyMultiControlledRotateX(Qureg qureg, int* controls, int numControls, int target, qreal angle);

/// applyRotateX() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledRotateX(Qureg qureg, int* controls, int* states, int numControls, int target,
                                      qreal angle);

/// Applies exp(-i angle Y / 2).
void applyRotateY(Qureg qureg, int target, qreal angle);

/// applyRotateY() where `control` is 1.
void applyControlledRotateY(Qureg qureg, int control, int target, qreal angle);

/// applyRotateY() where every control is 1.
void applyMultiControlledRotateY(Qureg qureg, int* controls, int numControls, int target, qreal angle);

/// applyRotateY() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledRotateY(Qureg qureg, int* controls, int* states, int numControls, int target,
                                      qreal angle);

/// Applies exp(-i angle Z / 2).
void applyRotateZ(Qureg qureg, int target, qreal angle);

/// applyRotateZ() where `control` is 1.
void applyControlledRotateZ(Qureg qureg, int control, int target, qreal angle);

/// applyRotateZ() where every control is 1.
void applyMultiControlledRotateZ(Qureg qureg, int* controls, int numControls, int target, qreal angle);

/// applyRotateZ() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledRotateZ(Qureg qureg, int* controls, int* states, int numControls, int target,
                                      qreal angle);

/// Applies exp(-i angle (x X + y Y + z Z) / 2), where (x, y, z) is the axis scaled to length 1.
void applyRotateAroundAxis(Qureg qureg, int target, qreal angle, qreal axisX, qreal axisY, qreal axisZ);

/// applyRotateAroundAxis() where `control` is 1.
void applyControlledRotateAroundAxis(Qureg qureg, int control, int target, qreal angle, qreal axisX, qreal axisY,
                                     qreal axisZ);

/// applyRotateAroundAxis() where every control is 1.
void applyMultiControlledRotateAroundAxis(Qureg qureg, int* controls, int numControls, int target, qreal angle,
                                          qreal axisX, qreal axisY, qreal axisZ);

/// applyRotateAroundAxis() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledRotateAroundAxis(Qureg qureg, int* controls, int* states, int numControls, int target,
                                               qreal angle, qreal axisX, qreal axisY, qreal axisZ);

/// Applies exp(-i angle P / 2) for a Pauli string P. The identity gives a phase, which matters under controls.
void applyPauliGadget(Qureg qureg, PauliStr str, qreal angle);

/// applyPauliGadget() where `control` is 1.
void applyControlledPauliGadget(Qureg qureg, int control, PauliStr str, qreal angle);

/// applyPauliGadget() where every control is 1.
void applyMultiControlledPauliGadget(Qureg qureg, int* controls, int numControls, PauliStr str, qreal angle);

/// applyPauliGadget() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliGadget(Qureg qureg, int* controls, int* states, int numControls, PauliStr str,
                                          qreal angle);

/// Applies exp(-i angle P / 2), where P is Z on every target.
void applyPhaseGadget(Qureg qureg, int* targets, int numTargets, qreal angle);

/// applyPhaseGadget() where `control` is 1.
void applyControlledPhaseGadget(Qureg qureg, int control, int* targets, int numTargets, qreal angle);

/// applyPhaseGadget() where every control is 1.
void applyMultiControlledPhaseGadget(Qureg qureg, int* controls, int numControls, int* targets, int numTargets,
                                     qreal angle);

/// applyPhaseGadget() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPhaseGadget(Qureg qureg, int* controls, int* states, int numControls, int* targets,
                                          int numTargets, qreal angle);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// applyCompMatr1() where every control is 1.
void applyMultiControlledCompMatr1(Qureg qureg, std::vector<int> controls, int target, CompMatr1 matrix);

/// applyCompMatr1() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledCompMatr1(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target,
                                        CompMatr1 matrix);

/// applyCompMatr2() where every control is 1.
void applyMultiControlledCompMatr2(Qureg qureg, std::vector<int> controls, int target1, int target2, CompMatr2 matrix);

/// applyCompMatr2() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledCompMatr2(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target1,
                                        int target2, CompMatr2 matrix);

/// applyCompMatr() with a vector of targets.
void applyCompMatr(Qureg qureg, std::vector<int> targets, CompMatr matrix);

/// applyCompMatr() where `control` is 1.
void applyControlledCompMatr(Qureg qureg, int control, std::vector<int> targets, CompMatr matrix);

/// applyCompMatr() where every control is 1.
void applyMultiControlledCompMatr(Qureg qureg, std::vector<int> controls, std::vector<int> targets, CompMatr matrix);

/// applyCompMatr() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledCompMatr(Qureg qureg, std::vector<int> controls, std::vector<int> states,
                                       std::vector<int> targets, CompMatr matrix);

/// applyDiagMatr1() where every control is 1.
void applyMultiControlledDiagMatr1(Qureg qureg, std::vector<int> controls, int target, DiagMatr1 matrix);

/// applyDiagMatr1() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledDiagMatr1(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target,
                                        DiagMatr1 matrix);

/// applyDiagMatr2() where every control is 1.
void applyMultiControlledDiagMatr2(Qureg qureg, std::vector<int> controls, int target1, int target2, DiagMatr2 matrix);

/// applyDiagMatr2() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledDiagMatr2(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target1,
                                        int target2, DiagMatr2 matrix);

/// applyDiagMatr() with a vector of targets.
void applyDiagMatr(Qureg qureg, std::vector<int> targets, DiagMatr matrix);

/// applyDiagMatr() where `control` is 1.
void applyControlledDiagMatr(Qureg qureg, int control, std::vector<int> targets, DiagMatr matrix);

/// applyDiagMatr() where every control is 1.
void applyMultiControlledDiagMatr(Qureg qureg, std::vector<int> controls, std::vector<int> targets, DiagMatr matrix);

/// applyDiagMatr() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledDiagMatr(Qureg qureg, std::vector<int> controls, std::vector<int> states,
                                       std::vector<int> targets, DiagMatr matrix);

/// applyDiagMatrPower() with a vector of targets.
void applyDiagMatrPower(Qureg qureg, std::vector<int> targets, DiagMatr matrix, qcomp exponent);

/// applyDiagMatrPower() where `control` is 1.
void applyControlledDiagMatrPower(Qureg qureg, int control, std::vector<int> targets, DiagMatr matrix, qcomp exponent);

/// applyDiagMatrPower() where every control is 1.
void applyMultiControlledDiagMatrPower(Qureg qureg, std::vector<int> controls, std::vector<int> targets,
                                       DiagMatr matrix, qcomp exponent);

/// applyDiagMatrPower() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledDiagMatrPower(Qureg qureg, std::vector<int> controls, std::vector<int> states,
                                            std::vector<int> targets, DiagMatr matrix, qcomp exponent);

/// applyS() where every control is 1.
void applyMultiControlledS(Qureg qureg, std::vector<int> controls, int target);

/// applyS() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledS(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target);

/// applyT() where every control is 1.
void applyMultiControlledT(Qureg qureg, std::vector<int> controls, int target);

/// applyT() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledT(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target);

/// applyHadamard() where every control is 1.
void applyMultiControlledHadamard(Qureg qureg, std::vector<int> controls, int target);

/// applyHadamard() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledHadamard(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target);

/// applyPauliX() where every control is 1.
void applyMultiControlledPauliX(Qureg qureg, std::vector<int> controls, int target);

/// applyPauliX() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliX(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target);

/// applyPauliY() where every control is 1.
void applyMultiControlledPauliY(Qureg qureg, std::vector<int> controls, int target);

/// applyPauliY() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliY(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target);

/// applyPauliZ() where every control is 1.
void applyMultiControlledPauliZ(Qureg qureg, std::vector<int> controls, int target);

/// applyPauliZ() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliZ(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target);

/// applySwap() where every control is 1.
void applyMultiControlledSwap(Qureg qureg, std::vector<int> controls, int qubit1, int qubit2);

/// applySwap() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledSwap(Qureg qureg, std::vector<int> controls, std::vector<int> states, int qubit1,
                                   int qubit2);

/// applySqrtSwap() where every control is 1.
void applyMultiControlledSqrtSwap(Qureg qureg, std::vector<int> controls, int qubit1, int qubit2);

/// applySqrtSwap() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledSqrtSwap(Qureg qureg, std::vector<int> controls, std::vector<int> states, int qubit1,
                                       int qubit2);

/// applyPauliStr() where every control is 1.
void applyMultiControlledPauliStr(Qureg qureg, std::vector<int> controls, PauliStr str);

/// applyPauliStr() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliStr(Qureg qureg, std::vector<int> controls, std::vector<int> states, PauliStr str);

/// applyMultiQubitNot() with a vector of targets.
void applyMultiQubitNot(Qureg qureg, std::vector<int> targets);

/// applyMultiQubitNot() where `control` is 1.
void applyControlledMultiQubitNot(Qureg qureg, int control, std::vector<int> targets);

/// applyMultiQubitNot() where every control is 1.
void applyMultiControlledMultiQubitNot(Qureg qureg, std::vector<int> controls, std::vector<int> targets);

/// applyMultiQubitNot() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledMultiQubitNot(Qureg qureg, std::vector<int> controls, std::vector<int> states,
                                            std::vector<int> targets);

/// applyRotateX() where every control is 1.
void applyMultiControlledRotateX(Qureg qureg, std::vector<int> controls, int target, qreal angle);

/// applyRotateX() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledRotateX(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target,
                                      qreal angle);

/// applyRotateY() where every control is 1.
void applyMultiControlledRotateY(Qureg qureg, std::vector<int> controls, int target, qreal angle);

/// applyRotateY() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledRotateY(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target,
                                      qreal angle);

/// applyRotateZ() where every control is 1.
void applyMultiControlledRotateZ(Qureg qureg, std::vector<int> controls, int target, qreal angle);

/// applyRotateZ() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledRotateZ(Qureg qureg, std::vector<int> controls, std::vector<int> states, int target,
                                      qreal angle);

/// applyRotateAroundAxis() where every control is 1.
void applyMultiControlledRotateAroundAxis(Qureg qureg, std::vector<int> controls, int target, qreal angle, qreal axisX,
                                          qreal axisY, qreal axisZ);

/// applyRotateAroundAxis() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledRotateAroundAxis(Qureg qureg, std::vector<int> controls, std::vector<int> states,
                                               int target, qreal angle, qreal axisX, qreal axisY, qreal axisZ);

/// applyPauliGadget() where every control is 1.
void applyMultiControlledPauliGadget(Qureg qureg, std::vector<int> controls, PauliStr str, qreal angle);

/// applyPauliGadget() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPauliGadget(Qureg qureg, std::vector<int> controls, std::vector<int> states, PauliStr str,
                                          qreal angle);

/// applyPhaseGadget() with a vector of targets.
void applyPhaseGadget(Qureg qureg, std::vector<int> targets, qreal angle);

/// applyPhaseGadget() where `control` is 1.
void applyControlledPhaseGadget(Qureg qureg, int control, std::vector<int> targets, qreal angle);

/// applyPhaseGadget() where every control is 1.
void applyMultiControlledPhaseGadget(Qureg qureg, std::vector<int> controls, std::vector<int> targets, qreal angle);

/// applyPhaseGadget() where each `controls[k]` is in `states[k]`.
void applyMultiStateControlledPhaseGadget(Qureg qureg, std::vector<int> controls, std::vector<int> states,
                                          std::vector<int> targets, qreal angle);

#endif

#endif
