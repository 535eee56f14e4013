/** @file
 * For programs that stop and resume: loading a checkpoint in a chosen precision and deployment, the state of the
 * random generator, and checkpoints of runs. This is an addition to QuEST's API, and quest.h does not include it.
 */
#ifndef QUEST_CHECKPOINTS_H
#define QUEST_CHECKPOINTS_H

#include "quest/include/circuit.h"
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

/// Lets runCircuit(), runCircuitBatch() and the calls of gradients.h stop and resume. Null removes the checkpoint.
///
/// The calls that take these options are one job, and every rank must make them. They save their progress at intervals.
/// When the progress handler returns false, or the time limit is near, a call saves and says that it was cancelled. A
/// program that then repeats the job's calls from the first, on any number of ranks, gets the results of an unbroken
/// job. A file that is damaged or from another job is refused by the first call, and left alone.
///
/// setCircuitOption() takes `checkpoint-interval`, `checkpoint-gates` and `time-limit`, which counts from the start of
/// the process. docs/batch-jobs.md has more.
void setCircuitCheckpointFile(CircuitOptions options, const char* fn);

/// Ends the job and deletes its file. Call it on every rank, once the results are safe.
void removeCircuitCheckpointFile(CircuitOptions options);

QUEST_END_C_LINKAGE

#endif
