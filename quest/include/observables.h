/** @file
 * Sums of Pauli strings on any of a circuit's qubits, where a PauliStrSum ends at qubit 63.
 * This is an addition to QuEST's API, and quest.h does not include it. Nothing here needs an environment.
 */
#ifndef QUEST_OBSERVABLES_H
#define QUEST_OBSERVABLES_H

#include "quest/include/circuit.h"

/// A sum that never changes. Copies of the struct name the same sum.
typedef struct {
    qindex handle;
} SparsePauliSum;

/// The terms of a sum. Term t has the coefficient `coeffs[t]`, and the letter `paulis[k]`, one of IXYZ, on `qubits[k]`
/// for each k from `starts[t]` up to `starts[t + 1]`.
typedef struct {
    qindex numTerms;
    const qcomp* coeffs;
    const qindex* starts;  ///< It has numTerms + 1 entries, of which the first is 0.
    const char* paulis;
    const int* qubits;
} SparsePauliTerms;

QUEST_BEGIN_C_LINKAGE

/// Copies the terms. With none, the sum is zero.
SparsePauliSum createSparsePauliSum(SparsePauliTerms terms);

/// Reads a sum as createPauliStrSumFromText() and createPauliStrSumFromTextFile() do.
SparsePauliSum createSparsePauliSumFromText(const char* str);
SparsePauliSum createSparsePauliSumFromTextFile(const char* fn);

/// The terms, each with its qubits ascending and with no I. The arrays last as long as the sum.
SparsePauliTerms getSparsePauliTerms(SparsePauliSum sum);

/// Frees a sum.
void destroySparsePauliSum(SparsePauliSum sum);

/// As setCircuitObservable().
void setCircuitSparseObservable(CircuitOptions options, SparsePauliSum sum);

QUEST_END_C_LINKAGE

#endif
