/** @file
 * Hands the library a default that the program was compiled with, as in -DQUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK=64.
 * environment.h includes this. Programs call nothing here.
 */
#ifndef QUEST_PROGRAM_DEFAULTS_H
#define QUEST_PROGRAM_DEFAULTS_H

#include "quest/include/config.h"
#include "quest/include/linkage.h"

QUEST_BEGIN_C_LINKAGE

/// Runs as a program or a shared object is loaded.
void questNoteThreadsPerBlock(int numThreads);

QUEST_END_C_LINKAGE

#if defined(QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK) && !defined(QUEST_BUILDING_LIBRARY)

#include <assert.h>

#include "quest/include/perftune.h"

#ifndef __GNUC__
#error \
    "This compiler cannot hand QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK to the library. Call setQuESTNumGpuThreadsPerBlock."
#endif

static_assert(
    (QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK) == QUEST_AUTO ||
        ((QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK) > 0 && (QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK) <= 1024 &&
         (QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK) % (QUEST_COMPILE_HIP ? 64 : 32) == 0),
    "QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK must be QUEST_AUTO, or a multiple of 32 (64 for AMD) up to 1024");

// Code that uses only the types need not link the library. Priority 101 precedes the program's own initialisers.
#pragma weak questNoteThreadsPerBlock
__attribute__((constructor(101))) static void questNoteDefaultsOnLoad(void) {
    void (*const note)(int) = questNoteThreadsPerBlock;
    if (note) note(QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK);
}

#endif

#endif
