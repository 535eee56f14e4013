/** @file
 * What a binding to another language needs beyond the rest: gates by number, a way to stop a long call, and a
 * register's memory.
 * This is an addition to QuEST's API, and quest.h does not include it.
 */
#ifndef QUEST_BINDINGS_H
#define QUEST_BINDINGS_H

#include "quest/include/builder.h"
#include "quest/include/linkage.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

#include <stdbool.h>

/// Where this rank's `numAmpsPerNode` amplitudes are, in the order of their flat indices.
typedef struct {
    void* amps;       ///< Real and imaginary parts in turn. The address holds until the register is destroyed.
    int numRealBits;  ///< Of each part: 32 in single precision, 64 in double.
    int gpuOrdinal;   ///< The GPU's number among those visible, or -1 for the host's memory.
    qindex reserved[4];
} QuregStorage;

QUEST_BEGIN_C_LINKAGE

/// Applies one gate of the table, by its number in getQuESTGateInfo(). `qubits` and `angles` have as many entries as
/// that gate takes. `modifiers` may be null, and its power must be a constant. No random number is drawn.
void applyQuESTGate(Qureg qureg, int gate, const int* qubits, const double* angles, const CircuitModifiers* modifiers);

/// Finishes the register's work, restores its qubit order, and describes its own memory, in any precision.
/// Until a matching releaseQuregStorage(), that memory shows the state after every call, whatever QUEST_EXECUTION is.
/// A register in parts has no one address, and is refused.
QuregStorage getQuregStorage(Qureg qureg);

/// The bits in each part of an amplitude, as in QuregStorage, for any register. It does not flush the register.
int getQuregNumRealBits(Qureg qureg);

/// Ends the use of what one getQuregStorage() gave. After the last, gates may be queued again, unless the register is
/// distributed: its ranks may not release it at the same moment.
void releaseQuregStorage(Qureg qureg);

/// Sets a function that is asked, on the calling thread, between the kernels of a long call on a register that is not
/// distributed, and between a circuit's shots and sets. It must not call the library. Null removes it, and it needs no
/// environment.
///
/// If it returns true, the call ends through the error handler. Gates that were queued stay queued, so a call that
/// only reads the register can be repeated. A call that changes the register leaves it part way.
void setQuESTInterruptHandler(bool (*isInterrupted)(void));

QUEST_END_C_LINKAGE

#endif
