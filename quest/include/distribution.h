/** @file
 * For programs that should work both alone and under an MPI launcher. docs/batch-jobs.md has more.
 * This is an addition to QuEST's API, and quest.h does not include it.
 */
#ifndef QUEST_DISTRIBUTION_H
#define QUEST_DISTRIBUTION_H

#include "quest/include/linkage.h"

#include <stdbool.h>
#include <stddef.h>

QUEST_BEGIN_C_LINKAGE

/// Whether the library has MPI and this process is a rank that a launcher such as mpirun or srun started. It needs no
/// environment, so it can decide the flag of initCustomQuESTEnv(), and spare a lone process the time that MPI takes to
/// start.
///
/// Each of a launcher's tasks can start MPI once, so only the first of its processes to ask is the rank. A rank's
/// children are not ranks, and nor is a process with QUEST_INDEPENDENT=1.
bool isQuESTUnderLauncher(void);

/// The number of tasks that an MPI launcher says it has started, or 0 if none says. It needs no environment.
int getQuESTNumLaunchedTasks(void);

/// Seeds this rank alone, where setQuESTSeeds() gives every rank the first one's seeds. Work that is not distributed
/// draws from its own rank's generator, and distributed work from the first rank's.
void setQuESTSeedsOfRank(const unsigned* seeds, int numSeeds);

/// Gives every rank the first rank's bytes, such as what it has read from standard input. Every rank calls it, with
/// the same size.
void broadcastQuESTBytes(void* bytes, size_t numBytes);

/// Refuses on every rank unless all have given the same bytes. Calls such as initArbitraryPureState() do not check
/// that, since each rank reads only its own part of the array.
void checkQuESTBytesAgree(const void* bytes, size_t numBytes);

/// Writes a line to standard error and ends every rank. Call it on all ranks or on only some: the line appears once,
/// and no rank is left waiting. An error handler can end with it.
void exitQuESTWithError(const char* message, int status);

QUEST_END_C_LINKAGE

#endif
