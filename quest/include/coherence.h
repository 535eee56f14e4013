/** @file
 * Keeping the host and the device in step with few copies and waits. docs/ordering.md gives the rules.
 */
#ifndef QUEST_COHERENCE_H
#define QUEST_COHERENCE_H

#include "quest/include/linkage.h"
#include "quest/include/paulis.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

#include <stdbool.h>

/// A result that the device may still be working on. Collect each exactly once.
typedef struct {
    qindex handle;
} PendingReal;

QUEST_BEGIN_C_LINKAGE

/** @name Marked copies
 * Every call that changes a register marks its GPU copy. Marking one copy while the other is marked is an error. A CPU
 * register keeps the same marks, though its syncs copy nothing.
 */

/// Says that the program has written to `cpuAmps`, or to `gpuAmps`.
void markQuregModifiedOnCpu(Qureg qureg);
void markQuregModifiedOnGpu(Qureg qureg);

/// Whether the CPU copy is the newer, or the GPU copy.
bool isQuregSyncToGpuNeeded(Qureg qureg);
bool isQuregSyncFromGpuNeeded(Qureg qureg);

/// As syncQuregToGpu() and syncQuregFromGpu() if the source is the newer copy. Otherwise they do nothing.
void syncQuregToGpuIfNeeded(Qureg qureg);
void syncQuregFromGpuIfNeeded(Qureg qureg);

/** @name Asynchronous reductions
 * Each starts the `calc` function of its name on the state as it is now, without waiting for a GPU. The register may
 * then be changed or destroyed.
 */

/// Starts calcTotalProb().
PendingReal startCalcTotalProb(Qureg qureg);

/// Starts calcProbOfQubitOutcome().
PendingReal startCalcProbOfQubitOutcome(Qureg qureg, int qubit, int outcome);

/// Starts calcProbOfMultiQubitOutcome().
PendingReal startCalcProbOfMultiQubitOutcome(Qureg qureg, const int* qubits, const int* outcomes, int numQubits);

/// Starts calcExpecPauliStr().
PendingReal startCalcExpecPauliStr(Qureg qureg, PauliStr str);

/// Starts calcExpecPauliStrSum().
PendingReal startCalcExpecPauliStrSum(Qureg qureg, PauliStrSum sum);

/// Whether collecting would return at once.
bool isPendingRealReady(PendingReal pending);

/// Waits for the result, though not for later work, and frees the handle.
qreal collectPendingReal(PendingReal pending);

QUEST_END_C_LINKAGE

#endif
