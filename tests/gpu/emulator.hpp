/** @file
 * Runs the GPU's encoded programs on the host, one thread at a time, so that they are tested without a GPU.
 *
 * It throws if a program exceeds the device's limits, or if two threads of a portable kernel share an amplitude between
 * barriers, which would make the result depend on the width of a warp. The blocks of a cluster are checked likewise.
 */
#pragma once

#include "devices.hpp"
#include "gpu/program/bit_swaps.hpp"
#include "gpu/program/compile.hpp"
#include "support/oracle_algebra.hpp"

namespace quest::test {

struct Emulation {
    oracle::Vector amps;

    /// Accesses to shared memory in which threads that the hardware serves together hit the same bank.
    int numBankConflicts = 0;
};

Emulation emulate(const gpu::CompiledPass& pass, Precision precision, const oracle::Vector& amps,
                  const gpu::DeviceInfo& device = hopper);
Emulation emulate(const gpu::TileLayout& bitSwaps, const oracle::Vector& amps, const gpu::DeviceInfo& device = hopper);

}  // namespace quest::test
