/** @file
 * Setting a register's state. No sync is needed afterwards, and arrays may be freed on return.
 */
#ifndef QUEST_INITIALISATIONS_H
#define QUEST_INITIALISATIONS_H

#include "quest/include/paulis.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

QUEST_BEGIN_C_LINKAGE

/** @name Standard states */

/// Sets every amplitude to 0.
void initBlankState(Qureg qureg);

/// Sets the state to |0>, or |0><0|.
void initZeroState(Qureg qureg);

/// Sets every qubit to (|0> + |1>) / sqrt(2).
void initPlusState(Qureg qureg);

/// Sets the state to the basis state `stateInd`.
void initClassicalState(Qureg qureg, qindex stateInd);

/// Sets flat amplitude k to (2k + (2k + 1)i) / 10, which is neither normalised nor Hermitian.
void initDebugState(Qureg qureg);

/// Sets the state to psi, or |psi><psi|, where psi is the state vector `pure`.
void initPureState(Qureg qureg, Qureg pure);

/// Sets the state to psi, or |psi><psi|, where psi is the 2^N values `amps`. They are not normalised.
void initArbitraryPureState(Qureg qureg, qcomp* amps);

/// Sets each element (r, c) of a density matrix to `amps[r][c]`.
void initArbitraryMixedState(Qureg qureg, qcomp** amps);

/// Sets a normalised, Haar-random pure state. A seed gives the same state on every deployment.
void initRandomPureState(Qureg qureg);

/// Sets a density matrix to the equal mixture of `numPureStates` Haar-random pure states.
void initRandomMixedState(Qureg qureg, qindex numPureStates);

/** @name Amplitudes */

/// Overwrites a range of a state vector's amplitudes.
void setQuregAmps(Qureg qureg, qindex startInd, qcomp* amps, qindex numAmps);

/// Overwrites a block of a density matrix: the element at (startRow + r, startCol + c) becomes `amps[r][c]`.
void setDensityQuregAmps(Qureg qureg, qindex startRow, qindex startCol, qcomp** amps, qindex numRows, qindex numCols);

/// Overwrites a range of a density matrix's flat indices, which run down its columns.
void setDensityQuregFlatAmps(Qureg qureg, qindex startInd, qcomp* amps, qindex numAmps);

/** @name From other objects */

/// Copies `inQureg` to a register of the same size and kind.
void setQuregToClone(Qureg outQureg, Qureg inQureg);

/// Sets `out` to the sum of coeffs[k] in[k]. It may be among the inputs, and they may repeat.
void setQuregToWeightedSum(Qureg out, qcomp* coeffs, Qureg* in, int numIn);

/// Sets `out` to the mixture of the density matrices `in`, with probabilities that sum to 1.
void setQuregToMixture(Qureg out, qreal* probs, Qureg* in, int numIn);

/// Scales the state to a total probability of 1, and returns the factor by which the amplitudes were multiplied.
qreal setQuregToRenormalized(Qureg qureg);

/// Sets a density matrix to the matrix of `sum`, which need not be Hermitian.
void setQuregToPauliStrSum(Qureg qureg, PauliStrSum sum);

/// Sets `out` to the density matrix `in` with some qubits traced out. The others keep their order.
void setQuregToPartialTrace(Qureg out, Qureg in, int* traceOutQubits, int numTraceQubits);

/// Sets `out` to the density matrix `in` with all but some qubits traced out. The list's order does not matter.
void setQuregToReducedDensityMatrix(Qureg out, Qureg in, int* retainQubits, int numRetainQubits);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// setQuregAmps() from a vector.
void setQuregAmps(Qureg qureg, qindex startInd, std::vector<qcomp> amps);

/// setDensityQuregAmps() from rows of equal length.
void setDensityQuregAmps(Qureg qureg, qindex startRow, qindex startCol, std::vector<std::vector<qcomp>> amps);

/// setDensityQuregFlatAmps() from a vector.
void setDensityQuregFlatAmps(Qureg qureg, qindex startInd, std::vector<qcomp> amps);

/// setQuregToPartialTrace() with a vector of qubits.
void setQuregToPartialTrace(Qureg out, Qureg in, std::vector<int> traceOutQubits);

/// setQuregToReducedDensityMatrix() with a vector of qubits.
void setQuregToReducedDensityMatrix(Qureg out, Qureg in, std::vector<int> retainQubits);

/// setQuregToWeightedSum() with vectors of equal length.
void setQuregToWeightedSum(Qureg out, std::vector<qcomp> coeffs, std::vector<Qureg> in);

/// setQuregToMixture() with vectors of equal length.
void setQuregToMixture(Qureg out, std::vector<qreal> probs, std::vector<Qureg> in);

#endif

#endif
