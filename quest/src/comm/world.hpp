/** @file
 * The MPI communicator and error check that the files of this folder share.
 */
#pragma once

#include <mpi.h>

#include "core/backend/network.hpp"

namespace quest::comm {

/// The library's own communicator, which keeps its messages apart from those of the user's program.
MPI_Comm communicator();

/// Throws DeviceError unless the status is success. `action` follows "failed to".
void check(int status, const char* action);

/// Frees the message buffers that link.cpp keeps between exchanges.
void releaseBuffers() noexcept;

}  // namespace quest::comm
