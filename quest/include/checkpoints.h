/** @file
 * For programs that stop and resume: loading a checkpoint in a chosen precision and deployment, and the state of the
 * random generator. This is an addition to QuEST's API, and quest.h does not include it.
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

/// The state of this rank's random generator, as one line of text that lasts until the thread next calls this. Saved
/// with a register, it lets a program that measures resume with the outcomes of an unbroken run.
const char* getQuESTRandomState(void);

/// Puts this rank's generator in a state from getQuESTRandomState(), seeds included. Damaged text is refused.
void setQuESTRandomState(const char* state);

QUEST_END_C_LINKAGE

#endif
