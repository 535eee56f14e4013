/** @file
 * Registers that store float amplitudes, whatever `qreal` is. This is an addition to QuEST's API.
 *
 * Such a register takes half the memory of a double one, and so less time. Every function accepts it, and still takes
 * and returns `qreal` and `qcomp`. Two registers of one kind in a call must share a precision, except that
 * setQuregToClone() converts.
 */
#ifndef QUEST_SINGLE_PRECISION_H
#define QUEST_SINGLE_PRECISION_H

#include "quest/include/qureg.h"

QUEST_BEGIN_C_LINKAGE

/// createCustomQureg(), with float amplitudes. `cpuAmps` and `gpuAmps` are null unless `qreal` is float too.
Qureg createSinglePrecisionQureg(int numQubits, int isDensMatr, int useDistrib, int useGpuAccel, int useMultithread);

QUEST_END_C_LINKAGE

#endif
