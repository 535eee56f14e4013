/** @file
 * The values that are worth trying on a store. None is for a setting that the user has pinned.
 */
#pragma once

#include "core/backend/backends.hpp"
#include "core/tuning/search.hpp"

namespace quest::tuning {

/// The values that a store on the device has when none are tuned for its size.
settings::Layer defaultsOn(Device device);

/// Block sizes are varied only for `kernels`, those that the workload launches, so that no other is made slower unseen.
std::vector<Axis> axesOnGpu(int numBits, const gpu::DeviceInfo& device, const std::vector<Setting>& kernels);

std::vector<Axis> axesOnCpu(int numBits, int usualTileBits, int numThreads);

}  // namespace quest::tuning
