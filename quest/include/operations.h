/** @file
 * Phases, projectors, measurement and the Fourier transform; also includes the gates of gates.h.
 *
 * An operator U sends psi to U psi, and rho to U rho U^dagger. Bit k of an outcome belongs to `qubits[k]`.
 */
#ifndef QUEST_OPERATIONS_H
#define QUEST_OPERATIONS_H

#include "quest/include/gates.h"

QUEST_BEGIN_C_LINKAGE

/** @name Whole-register and non-unitary operators */

/// Applies a unitary diagonal whose element j multiplies basis state j.
void applyFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matrix);

/// applyFullStateDiagMatr() with each element raised to `exponent`, which must be real.
void applyFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matrix, qcomp exponent);

/// Applies exp(-i angle P / 2) for a complex angle, without renormalising.
void applyNonUnitaryPauliGadget(Qureg qureg, PauliStr str, qcomp angle);

/** @name Phases */

/// Multiplies by -1 where the target is 1.
void applyPhaseFlip(Qureg qureg, int target);

/// Multiplies by -1 where both targets are 1.
void applyTwoQubitPhaseFlip(Qureg qureg, int target1, int target2);

/// Multiplies by -1 where every target is 1.
void applyMultiQubitPhaseFlip(Qureg qureg, int* targets, int numTargets);

/// Multiplies by exp(i angle) where the target is 1.
void applyPhaseShift(Qureg qureg, int target, qreal angle);

/// Multiplies by exp(i angle) where both targets are 1.
void applyTwoQubitPhaseShift(Qureg qureg, int target1, int target2, qreal angle);

/// Multiplies by exp(i angle) where every target is 1.
void applyMultiQubitPhaseShift(Qureg qureg, int* targets, int numTargets, qreal angle);

/** @name Projectors and measurement */

/// Applies |outcome><outcome|, without renormalising.
void applyQubitProjector(Qureg qureg, int target, int outcome);

/// Projects each `qubits[k]` on `outcomes[k]`, without renormalising.
void applyMultiQubitProjector(Qureg qureg, int* qubits, int* outcomes, int numQubits);

/// Measures a qubit of a normalised state, collapses the state and returns the outcome.
int applyQubitMeasurement(Qureg qureg, int target);

/// applyQubitMeasurement(), also storing the probability that the outcome had.
int applyQubitMeasurementAndGetProb(Qureg qureg, int target, qreal* probability);

/// Collapses a qubit to a possible outcome, renormalises, and returns the probability that the outcome had.
qreal applyForcedQubitMeasurement(Qureg qureg, int target, int outcome);

/// Measures several qubits of a normalised state, collapses the state and returns the outcome.
qindex applyMultiQubitMeasurement(Qureg qureg, int* qubits, int numQubits);

/// applyMultiQubitMeasurement(), also storing the probability that the outcome had.
qindex applyMultiQubitMeasurementAndGetProb(Qureg qureg, int* qubits, int numQubits, qreal* probability);

/// Collapses qubits to a possible outcome, renormalises, and returns the probability that the outcome had.
qreal applyForcedMultiQubitMeasurement(Qureg qureg, int* qubits, int* outcomes, int numQubits);

/** @name Fourier transform */

/// Sends |x> to the normalised sum of exp(2 pi i x y / 2^n) |y>, where `targets[k]` is bit k of x and y. The inverse
/// has a minus sign. `inverse` may be left out.
void applyQuantumFourierTransform(Qureg qureg, int* targets, int numTargets, bool inverse QUEST_OR_FALSE);

/// applyQuantumFourierTransform() on all the qubits, in order.
void applyFullQuantumFourierTransform(Qureg qureg, bool inverse QUEST_OR_FALSE);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// applyMultiQubitPhaseFlip() with a vector of targets.
void applyMultiQubitPhaseFlip(Qureg qureg, std::vector<int> targets);

/// applyMultiQubitPhaseShift() with a vector of targets.
void applyMultiQubitPhaseShift(Qureg qureg, std::vector<int> targets, qreal angle);

/// applyMultiQubitProjector() with vectors of equal length.
void applyMultiQubitProjector(Qureg qureg, std::vector<int> qubits, std::vector<int> outcomes);

/// applyMultiQubitMeasurement() with a vector of qubits.
qindex applyMultiQubitMeasurement(Qureg qureg, std::vector<int> qubits);

/// applyMultiQubitMeasurementAndGetProb() with a vector of qubits.
qindex applyMultiQubitMeasurementAndGetProb(Qureg qureg, std::vector<int> qubits, qreal* probability);

/// applyForcedMultiQubitMeasurement() with vectors of equal length.
qreal applyForcedMultiQubitMeasurement(Qureg qureg, std::vector<int> qubits, std::vector<int> outcomes);

/// applyQuantumFourierTransform() with a vector of targets.
void applyQuantumFourierTransform(Qureg qureg, std::vector<int> targets, bool inverse = false);

#endif

#endif
