/** @file
 * Multiplying by an operator M on one side only.
 *
 * `leftapply` sends psi to M psi, and rho to M rho. `rightapply` sends rho to rho M, with no conjugate or transpose. M
 * need not be unitary, exponents may be complex, and nothing is renormalised.
 */
#ifndef QUEST_MULTIPLICATION_H
#define QUEST_MULTIPLICATION_H

#include "quest/include/matrices.h"
#include "quest/include/paulis.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

QUEST_BEGIN_C_LINKAGE

/// Multiplies the state on the left by the operator of applyCompMatr1().
void leftapplyCompMatr1(Qureg qureg, int target, CompMatr1 matrix);

/// Multiplies a density matrix on the right by the operator of applyCompMatr1().
void rightapplyCompMatr1(Qureg qureg, int target, CompMatr1 matrix);

/// Multiplies the state on the left by the operator of applyCompMatr2().
void leftapplyCompMatr2(Qureg qureg, int target1, int target2, CompMatr2 matrix);

/// Multiplies a density matrix on the right by the operator of applyCompMatr2().
void rightapplyCompMatr2(Qureg qureg, int target1, int target2, CompMatr2 matrix);

/// Multiplies the state on the left by the operator of applyCompMatr().
void leftapplyCompMatr(Qureg qureg, int* targets, int numTargets, CompMatr matrix);

/// Multiplies a density matrix on the right by the operator of applyCompMatr().
void rightapplyCompMatr(Qureg qureg, int* targets, int numTargets, CompMatr matrix);

/// Multiplies the state on the left by the operator of applyDiagMatr1().
void leftapplyDiagMatr1(Qureg qureg, int target, DiagMatr1 matrix);

/// Multiplies a density matrix on the right by the operator of applyDiagMatr1().
void rightapplyDiagMatr1(Qureg qureg, int target, DiagMatr1 matrix);

/// Multiplies the state on the left by the operator of applyDiagMatr2().
void leftapplyDiagMatr2(Qureg qureg, int target1, int target2, DiagMatr2 matrix);

/// Multiplies a density matrix on the right by the operator of applyDiagMatr2().
void rightapplyDiagMatr2(Qureg qureg, int target1, int target2, DiagMatr2 matrix);

/// Multiplies the state on the left by the operator of applyDiagMatr().
void leftapplyDiagMatr(Qureg qureg, int* targets, int numTargets, DiagMatr matrix);

/// Multiplies a density matrix on the right by the operator of applyDiagMatr().
void rightapplyDiagMatr(Qureg qureg, int* targets, int numTargets, DiagMatr matrix);

/// Multiplies the state on the left by the operator of applyDiagMatrPower().
void leftapplyDiagMatrPower(Qureg qureg, int* targets, int numTargets, DiagMatr matrix, qcomp exponent);

/// Multiplies a density matrix on the right by the operator of applyDiagMatrPower().
void rightapplyDiagMatrPower(Qureg qureg, int* targets, int numTargets, DiagMatr matrix, qcomp exponent);

/// Multiplies the state on the left by the operator of applyPauliX().
void leftapplyPauliX(Qureg qureg, int target);

/// Multiplies a density matrix on the right by the operator of applyPauliX().
void rightapplyPauliX(Qureg qureg, int target);

/// Multiplies the state on the left by the operator of applyPauliY().
void leftapplyPauliY(Qureg qureg, int target);

/// Multiplies a density matrix on the right by the operator of applyPauliY().
void rightapplyPauliY(Qureg qureg, int target);

/// Multiplies the state on the left by the operator of applyPauliZ().
void leftapplyPauliZ(Qureg qureg, int target);

/// Multiplies a density matrix on the right by the operator of applyPauliZ().
void rightapplyPauliZ(Qureg qureg, int target);

/// Multiplies the state on the left by the operator of applySwap().
void leftapplySwap(Qureg qureg, int qubit1, int qubit2);

/// Multiplies a density matrix on the right by the operator of applySwap().
void rightapplySwap(Qureg qureg, int qubit1, int qubit2);

/// Multiplies the state on the left by the operator of applyPauliStr().
void leftapplyPauliStr(Qureg qureg, PauliStr str);

/// Multiplies a density matrix on the right by the operator of applyPauliStr().
void rightapplyPauliStr(Qureg qureg, PauliStr str);

/// Multiplies the state on the left by the operator of applyMultiQubitNot().
void leftapplyMultiQubitNot(Qureg qureg, int* targets, int numTargets);

/// Multiplies a density matrix on the right by the operator of applyMultiQubitNot().
void rightapplyMultiQubitNot(Qureg qureg, int* targets, int numTargets);

/// Multiplies the state on the left by the operator of applyPauliGadget().
void leftapplyPauliGadget(Qureg qureg, PauliStr str, qreal angle);

/// Multiplies a density matrix on the right by the operator of applyPauliGadget().
void rightapplyPauliGadget(Qureg qureg, PauliStr str, qreal angle);

/// Multiplies the state on the left by the operator of applyPhaseGadget().
void leftapplyPhaseGadget(Qureg qureg, int* targets, int numTargets, qreal angle);

/// Multiplies a density matrix on the right by the operator of applyPhaseGadget().
void rightapplyPhaseGadget(Qureg qureg, int* targets, int numTargets, qreal angle);

/// Multiplies the state on the left by the operator of applyFullStateDiagMatr().
void leftapplyFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matrix);

/// Multiplies a density matrix on the right by the operator of applyFullStateDiagMatr().
void rightapplyFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matrix);

/// Multiplies the state on the left by the operator of applyFullStateDiagMatrPower().
void leftapplyFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matrix, qcomp exponent);

/// Multiplies a density matrix on the right by the operator of applyFullStateDiagMatrPower().
void rightapplyFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matrix, qcomp exponent);

/// Multiplies the state on the left by the operator of applyQubitProjector().
void leftapplyQubitProjector(Qureg qureg, int qubit, int outcome);

/// Multiplies a density matrix on the right by the operator of applyQubitProjector().
void rightapplyQubitProjector(Qureg qureg, int qubit, int outcome);

/// Multiplies the state on the left by the operator of applyMultiQubitProjector().
void leftapplyMultiQubitProjector(Qureg qureg, int* qubits, int* outcomes, int numQubits);

/// Multiplies a density matrix on the right by the operator of applyMultiQubitProjector().
void rightapplyMultiQubitProjector(Qureg qureg, int* qubits, int* outcomes, int numQubits);

/// Multiplies the state on the left by a Pauli sum. `workspace` is another register of the same layout, which is
/// overwritten.
void leftapplyPauliStrSum(Qureg qureg, PauliStrSum sum, Qureg workspace);

/// Multiplies a density matrix on the right by a Pauli sum. `workspace` is another register of the same layout, which
/// is overwritten.
void rightapplyPauliStrSum(Qureg qureg, PauliStrSum sum, Qureg workspace);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// leftapplyCompMatr() with vectors for lists.
void leftapplyCompMatr(Qureg qureg, std::vector<int> targets, CompMatr matrix);

/// rightapplyCompMatr() with vectors for lists.
void rightapplyCompMatr(Qureg qureg, std::vector<int> targets, CompMatr matrix);

/// leftapplyDiagMatr() with vectors for lists.
void leftapplyDiagMatr(Qureg qureg, std::vector<int> targets, DiagMatr matrix);

/// rightapplyDiagMatr() with vectors for lists.
void rightapplyDiagMatr(Qureg qureg, std::vector<int> targets, DiagMatr matrix);

/// leftapplyDiagMatrPower() with vectors for lists.
void leftapplyDiagMatrPower(Qureg qureg, std::vector<int> targets, DiagMatr matrix, qcomp exponent);

/// rightapplyDiagMatrPower() with vectors for lists.
void rightapplyDiagMatrPower(Qureg qureg, std::vector<int> targets, DiagMatr matrix, qcomp exponent);

/// leftapplyMultiQubitNot() with vectors for lists.
void leftapplyMultiQubitNot(Qureg qureg, std::vector<int> targets);

/// rightapplyMultiQubitNot() with vectors for lists.
void rightapplyMultiQubitNot(Qureg qureg, std::vector<int> targets);

/// leftapplyPhaseGadget() with vectors for lists.
void leftapplyPhaseGadget(Qureg qureg, std::vector<int> targets, qreal angle);

/// rightapplyPhaseGadget() with vectors for lists.
void rightapplyPhaseGadget(Qureg qureg, std::vector<int> targets, qreal angle);

/// leftapplyMultiQubitProjector() with vectors for lists.
void leftapplyMultiQubitProjector(Qureg qureg, std::vector<int> qubits, std::vector<int> outcomes);

/// rightapplyMultiQubitProjector() with vectors for lists.
void rightapplyMultiQubitProjector(Qureg qureg, std::vector<int> qubits, std::vector<int> outcomes);

#endif

#endif
