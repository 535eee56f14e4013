/** @file
 * The reduced density matrix of some of a register's qubits, and its entropies.
 * This is an addition to QuEST's API, and quest.h does not include it.
 *
 * Each function takes a state vector or a density matrix, and leaves it unchanged. For k qubits of n, it takes about
 * 2^(n + k) steps, and memory for about two matrices of 4^k elements. Every rank gets the result.
 */
#ifndef QUEST_ENTANGLEMENT_H
#define QUEST_ENTANGLEMENT_H

#include "quest/include/linkage.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

QUEST_BEGIN_C_LINKAGE

/// Traces out all other qubits, and writes the 4^numQubits elements by rows. `qubits[k]` is bit k of a row and of a
/// column. The state need not be normalised.
void calcReducedDensityMatrixElems(qcomp* elems, Qureg qureg, const int* qubits, int numQubits);

/** @name Entropies
 * They are in bits, and of the reduced density matrix divided by its trace. A state vector's two parts have equal
 * entropies, so k is that of the smaller. Finding the eigenvalues takes about 8^k steps on the host.
 */

/// -Tr(rho log2 rho).
qreal calcVonNeumannEntropy(Qureg qureg, const int* qubits, int numQubits);

/// log2(Tr(rho^order)) / (1 - order), for an order from 0 to infinity. Order 1 is von Neumann's, and order 2 needs no
/// eigenvalues.
qreal calcRenyiEntropy(Qureg qureg, const int* qubits, int numQubits, qreal order);

QUEST_END_C_LINKAGE

#endif
