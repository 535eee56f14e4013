/** @file
 * The GPUs whose limits the emulators keep to.
 */
#pragma once

#include <stdexcept>

#include "core/backend/backends.hpp"

namespace quest::test {

inline const gpu::DeviceInfo hopper{.name = "H100",
                                    .architecture = "sm_90",
                                    .warpSize = 32,
                                    .maxThreadsPerBlock = 1024,
                                    .maxSharedBytesPerBlock = 227 << 10,
                                    .hasDoubleTensorCores = true,
                                    .hasClusters = true};

inline const gpu::DeviceInfo instinct{.name = "MI250X",
                                      .architecture = "gfx90a",
                                      .warpSize = 64,
                                      .maxThreadsPerBlock = 1024,
                                      .maxSharedBytesPerBlock = 64 << 10};

/// Fails as a launch on that GPU would.
inline void checkSharedMemory(const gpu::DeviceInfo& device, std::size_t bytes) {
    if (bytes > device.maxSharedBytesPerBlock) throw std::length_error(device.name + " has too little shared memory");
}

}  // namespace quest::test
