/** @file
 * Loads a checkpoint in a chosen precision and deployment. This is an addition to QuEST's API, and quest.h does not
 * include it.
 */
#ifndef QUEST_CHECKPOINTS_H
#define QUEST_CHECKPOINTS_H

#include "quest/include/experimental.h"
#include "quest/include/qureg.h"

/// The values of `numRealBits` that are not a number of bits.
enum {
    CHECKPOINT_PRECISION_OF_FILE = -1,  ///< As it was saved; double for a long double, unless `qreal` is one.
    CHECKPOINT_PRECISION_OF_QREAL = 0
};

QUEST_BEGIN_C_LINKAGE

/// createQuregFromFile(), with the flags of createCustomQureg(). `numRealBits` is 32 for single precision, 64 for
/// double, or one of the constants above. `cpuAmps` and `gpuAmps` are null unless the precision is that of `qreal`.
Qureg createCustomQuregFromFile(const char* fn, int numRealBits, int useDistrib, int useGpuAccel, int useMultithread);

QUEST_END_C_LINKAGE

#endif
