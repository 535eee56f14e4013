/** @file
 * What the files of this folder share.
 */
#pragma once

#include <mpi.h>

#include "core/backend/network.hpp"

namespace quest::comm {

/// The library's own, so that its messages cannot be taken for the program's.
MPI_Comm communicator();

/// Throws DeviceError unless the status is success. `action` follows "failed to".
void check(int status, const char* action);

/// Frees what messages.cpp keeps between exchanges.
void releaseBuffers() noexcept;

}  // namespace quest::comm
