/** @file
 * Checkpoints, and programs that own MPI; also includes the block-size calls of perftune.h.
 */
#ifndef QUEST_EXPERIMENTAL_H
#define QUEST_EXPERIMENTAL_H

#include "quest/include/perftune.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

#if QUEST_COMPILE_SUBCOMM
#include <mpi.h>
#endif

QUEST_BEGIN_C_LINKAGE

/// initCustomQuESTEnv(). With `userOwnsMpi`, the library neither starts nor ends MPI.
void initCustomMpiQuESTEnv(int useDistrib, bool userOwnsMpi, int useGpuAccel, int useMultithread);

/// Writes a checkpoint of the register. An earlier file at that path stays intact until the new one is complete.
void saveQuregToFile(Qureg qureg, const char* fn);

/// A new register with the kind, size and amplitudes of a checkpoint, deployed by its size. It has the precision of
/// `qreal`, whatever was saved. A truncated or altered file is refused.
Qureg createQuregFromFile(const char* fn);

#if QUEST_COMPILE_SUBCOMM
/// Starts the library distributed over a duplicate of the program's communicator.
void initCustomMpiCommQuESTEnv(MPI_Comm questComm, int useGpuAccel, int useMultithread);
#endif

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// saveQuregToFile() with a string for its path.
void saveQuregToFile(Qureg qureg, std::string fn);

/// createQuregFromFile() with a string for its path.
Qureg createQuregFromFile(std::string fn);

#endif

#endif
