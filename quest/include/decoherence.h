/** @file
 * Noise channels, for density matrices.
 *
 * Each is a linear map on any matrix, Hermitian or not. The first six accept a state vector if every probability is 0,
 * and then do nothing.
 */
#ifndef QUEST_DECOHERENCE_H
#define QUEST_DECOHERENCE_H

#include "quest/include/channels.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

QUEST_BEGIN_C_LINKAGE

/// Applies Z with probability `prob`, at most 1/2.
void mixDephasing(Qureg qureg, int target, qreal prob);

/// Applies one of ZI, IZ and ZZ with total probability `prob`, at most 3/4.
void mixTwoQubitDephasing(Qureg qureg, int target1, int target2, qreal prob);

/// Applies one of X, Y and Z with total probability `prob`, at most 3/4.
void mixDepolarising(Qureg qureg, int target, qreal prob);

/// Applies one of the 15 two-qubit Paulis other than II with total probability `prob`, at most 15/16.
void mixTwoQubitDepolarising(Qureg qureg, int target1, int target2, qreal prob);

/// Lets |1> decay to |0> with probability `prob`.
void mixDamping(Qureg qureg, int target, qreal prob);

/// Applies X, Y or Z with the given probabilities, none of which may exceed that of no error.
void mixPaulis(Qureg qureg, int target, qreal probX, qreal probY, qreal probZ);

/// Sets rho to (1 - prob) rho + prob sigma, where sigma is `other`, or |other><other| if that is a state vector.
void mixQureg(Qureg qureg, Qureg other, qreal prob);

/// Sets rho to the sum of K rho K^dagger, for a map that keeps the trace. `targets[k]` is bit k of K's indices.
void mixKrausMap(Qureg qureg, int* targets, int numTargets, KrausMap map);

/// Applies any superoperator. The targets' row bits are the low half of its indices, and their column bits the high.
void mixSuperOp(Qureg qureg, int* targets, int numTargets, SuperOp superop);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// mixKrausMap() with a vector of targets.
void mixKrausMap(Qureg qureg, std::vector<int> targets, KrausMap map);

/// mixSuperOp() with a vector of targets.
void mixSuperOp(Qureg qureg, std::vector<int> targets, SuperOp superop);

#endif

#endif
