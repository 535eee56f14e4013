/** @file
 * How much memory a device offers, and so how large a register can be.
 */
#pragma once

#include <string>

#include "core/state/register.hpp"

namespace quest {

/// This rank's share of the host's RAM, within any cgroup limit and what `ulimit` leaves; or the GPU's free memory.
std::size_t availableBytes(Device device);

/// What copies that only save time may take now, while leaving room for the rest of the work and for other programs.
std::size_t spareBytes(Device device);

/// The most qubits that a register like `spec` can have on its device now.
int maxQubitsThatFit(const RegisterSpec& spec);

/// Collective. Records the least memory that any rank has when the job starts.
void agreeOnCapacity(bool usesGpu);

/// As maxQubitsThatFit, but within that record, so that all ranks make the same choice without asking each other.
int maxQubitsOnAllRanks(const RegisterSpec& spec);

/// Throws the InputError for a register that does not fit.
[[noreturn]] void refuseForSize(const RegisterSpec& spec);

}  // namespace quest
