/** @file
 * How a process joins the ranks of a job, and how it ends them on an error.
 */
#pragma once

#include <cstdio>
#include <string>

namespace quest::environment {

bool isUnderLauncher();

/// Starts MPI, or checks that the program has. `communicator` is the address of an MPI_Comm, or null.
void joinRanks(bool isWanted, bool userOwnsMpi, const void* communicator);

/// Gives each rank a GPU of its node, in turn. It is collective.
void bindRanksToGpus(bool mayShare);

/// Prints the text once and ends the job, whether all ranks call this or only some.
[[noreturn]] void exitJob(const std::string& text, std::FILE* stream, int status);

}  // namespace quest::environment
