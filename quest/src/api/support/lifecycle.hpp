/** @file
 * Starts and ends the library in a process.
 *
 * Nothing touches the GPU's driver before `start`, nor then if the GPU is declined. Parsers need no environment, so a
 * front end can read its input first.
 */
#pragma once

#include "core/state/environment.hpp"

namespace quest::environment {

/// Succeeds once in a process, and can be retried if it throws. `communicator` is the address of an MPI_Comm, or null.
void start(Request request, bool userOwnsMpi = false, const void* communicator = nullptr);

void stop();

}  // namespace quest::environment
