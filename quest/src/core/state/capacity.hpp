/** @file
 * How much memory a device offers, and so how large a register can be.
 */
#pragma once

#include <string>

#include "core/state/register.hpp"

namespace quest {

/// This rank's share of the host's RAM, within any cgroup limit and what `ulimit` leaves; or the GPU's free memory.
std::size_t availableBytes(Device device);

/// The memory that optional copies of a state may take now, leaving room for the run itself and for other programs.
std::size_t spareBytes(Device device);

/// The most qubits that a register like `spec` can have on its device now.
int maxQubitsThatFit(const RegisterSpec& spec);

/// Collective. Records the least memory that any rank has when the job starts.
void agreeOnCapacity(bool usesGpu);

/// As maxQubitsThatFit, but from the record of agreeOnCapacity, so that all ranks choose alike without communicating.
int maxQubitsOnAllRanks(const RegisterSpec& spec);

/// As availableBytes for the host, and like maxQubitsOnAllRanks in agreeing on all ranks.
std::size_t hostBytesOnAllRanks();

/// Throws the InputError for a register that does not fit.
[[noreturn]] void refuseForSize(const RegisterSpec& spec);

}  // namespace quest
