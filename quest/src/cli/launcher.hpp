/** @file
 * Whether the command joins an MPI job.
 */
#pragma once

#include <cstdlib>

#include "quest/include/distribution.h"

namespace quest::cli {

/// A job of one task has nothing to share, and leaves its one start of MPI to the task's other commands.
inline bool joinsJob() { return getQuESTNumLaunchedTasks() != 1 && isQuESTUnderLauncher(); }

/// Keeps this process from starting MPI. Call it before any thread starts.
inline void becomeIndependent() { setenv("QUEST_INDEPENDENT", "1", 1); }

}  // namespace quest::cli
