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

/// The host's memory that this process has in use, or 0 on a system that does not tell.
std::size_t residentBytes();

/// QUEST_GPU_MEMORY, or SIZE_MAX if that is automatic.
std::size_t gpuMemoryCap();

/// The size of a rank's share. It is a real, since that of a refused register can overflow an integer.
double bytesPerRank(const RegisterSpec& spec);

/// Whether the device's free memory would hold the register whole now, whatever the cap on a GPU's memory.
bool hasRoomFor(const RegisterSpec& spec);

/// The most qubits that a register like `spec` can have whole on its device now, within that cap.
int maxQubitsThatFit(const RegisterSpec& spec);

/// Collective. Records the least memory that any rank has when the job starts.
void agreeOnCapacity(bool usesGpu);

/// As maxQubitsThatFit, but from the record of agreeOnCapacity, so that all ranks choose alike without communicating.
int maxQubitsOnAllRanks(const RegisterSpec& spec);

/// As availableBytes for the host, and like maxQubitsOnAllRanks in agreeing on all ranks.
std::size_t hostBytesOnAllRanks();

/// Such as "A state vector of 30 qubits needs 16 GiB".
std::string describeNeed(const RegisterSpec& spec);

/// Throws the InputError for a register that does not fit whole. The message ends with `advice`.
[[noreturn]] void refuseForSize(const RegisterSpec& spec, const std::string& advice = {});

}  // namespace quest
