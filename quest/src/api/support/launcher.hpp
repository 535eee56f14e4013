/** @file
 * Finds whether this process is a rank of a launcher's job.
 *
 * A launcher starts tasks, and lets each start MPI once. Every process of a task inherits the launcher's variables, so
 * they do not say which process is the rank. A second one that tries to start MPI aborts or hangs.
 */
#pragma once

#include <cstdint>

namespace quest::launcher {

inline constexpr const char* independenceVariable = "QUEST_INDEPENDENT";

enum class Role : std::uint8_t {
    unlaunched,
    rank,
    independent,  ///< The user has asked that the process be on its own.
    child,        ///< Another process of its task, which could be the rank, started it.
    latecomer,    ///< Another process of its task is or was the rank.
};

/// The first process of a task to get Role::rank keeps that role from the others. Throws InputError if the variable for
/// independence is not valid.
Role claimRole();

/// Whether MPI should be started, given the flag of initCustomQuESTEnv(). Refuses a demand that cannot be met.
bool shouldStartMpi(int useDistrib, bool userOwnsMpi);

/// The number of tasks that an MPI launcher says it has started, or 0.
int numTasks();

/// For work that demands distribution in the live environment. Refuses it if the job has several tasks, and this one
/// was left on its own against the user's will.
void checkNotStranded();

}  // namespace quest::launcher
