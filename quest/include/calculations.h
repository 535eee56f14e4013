/** @file
 * Expectation values, probabilities, overlaps and partial traces.
 *
 * None changes a state, or assumes that it is normalised or Hermitian. The expectation value of O is <psi|O|psi>, or
 * Tr(O rho).
 */
#ifndef QUEST_CALCULATIONS_H
#define QUEST_CALCULATIONS_H

#include "quest/include/matrices.h"
#include "quest/include/paulis.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

QUEST_BEGIN_C_LINKAGE

/** @name Expectation values */

/// The expectation value of a Pauli string, which must come out real.
qreal calcExpecPauliStr(Qureg qureg, PauliStr str);

/// The expectation value of a Hermitian Pauli sum, which must come out real.
qreal calcExpecPauliStrSum(Qureg qureg, PauliStrSum sum);

/// The expectation value of a real diagonal.
qreal calcExpecFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matr);

/// The expectation value of a real diagonal with each element raised to `exponent`, which must be an integer if any
/// element is negative.
qreal calcExpecFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matr, qreal exponent);

/** @name Probabilities */

/// The probability of one basis state: |psi_index|^2, or the real part of that diagonal element of rho.
qreal calcProbOfBasisState(Qureg qureg, qindex index);

/// The total probability of the basis states in which `qubit` is `outcome`.
qreal calcProbOfQubitOutcome(Qureg qureg, int qubit, int outcome);

/// The total probability of the basis states in which each `qubits[k]` is `outcomes[k]`.
qreal calcProbOfMultiQubitOutcome(Qureg qureg, int* qubits, int* outcomes, int numQubits);

/// Writes the probability of each of the 2^numQubits outcomes. Bit k of an outcome belongs to `qubits[k]`.
void calcProbsOfAllMultiQubitOutcomes(qreal* outcomeProbs, Qureg qureg, int* qubits, int numQubits);

/// The total probability of all basis states: <psi|psi>, or the real part of Tr(rho).
qreal calcTotalProb(Qureg qureg);

/// Tr(rho^dagger rho), or <psi|psi>^2.
qreal calcPurity(Qureg qureg);

/** @name Comparing states */

/// |<a|b>|^2 for two state vectors, or <psi|rho|psi> for one of each kind. Two density matrices are refused.
qreal calcFidelity(Qureg qureg, Qureg other);

/// The Bures distance sqrt(2 - 2 |<a|b>|) of two state vectors; the Hilbert-Schmidt distance of two density matrices;
/// or sqrt(1 - <psi|rho|psi>) for one of each.
qreal calcDistance(Qureg qureg, Qureg other);

/** @name Partial traces */

/// A new density matrix, deployed like `qureg`, with some qubits traced out. The others keep their order.
Qureg calcPartialTrace(Qureg qureg, int* traceOutQubits, int numTraceQubits);

/// calcPartialTrace() of the qubits that are not listed. The list's order does not matter.
Qureg calcReducedDensityMatrix(Qureg qureg, int* retainQubits, int numRetainQubits);

QUEST_END_C_LINKAGE

/** @name Complex results */

// C and C++ return complex numbers differently, so the library has the next few once for each language.

/// <a|b>, or Tr(a^dagger b). For (psi, rho) it is <psi|rho|psi>, and for (rho, psi) the conjugate of that.
qcomp calcInnerProduct(Qureg qureg, Qureg other);

/// The expectation value of a Pauli sum with any coefficients.
qcomp calcExpecNonHermitianPauliStrSum(Qureg qureg, PauliStrSum sum);

/// The expectation value of any diagonal.
qcomp calcExpecNonHermitianFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matr);

/// The expectation value of any diagonal with each element raised to `exponent` (the principal value).
qcomp calcExpecNonHermitianFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matr, qcomp exponent);

#ifdef __cplusplus

/** @name C++ only */

/// calcProbOfMultiQubitOutcome() with vectors of equal length.
qreal calcProbOfMultiQubitOutcome(Qureg qureg, std::vector<int> qubits, std::vector<int> outcomes);

/// The probability of each outcome of the qubits. Bit k of an outcome belongs to `qubits[k]`.
std::vector<qreal> calcProbsOfAllMultiQubitOutcomes(Qureg qureg, std::vector<int> qubits);

/// calcPartialTrace() with a vector of qubits.
Qureg calcPartialTrace(Qureg qureg, std::vector<int> traceOutQubits);

/// calcReducedDensityMatrix() with a vector of qubits.
Qureg calcReducedDensityMatrix(Qureg qureg, std::vector<int> retainQubits);

#endif

#endif
