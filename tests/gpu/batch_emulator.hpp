/** @file
 * Runners that run the GPU's batch programs on the host, one lane after another.
 */
#pragma once

#include "core/backend/backends.hpp"
#include "core/backend/batch.hpp"
#include "core/backend/shot_batch.hpp"

namespace quest::test {

/// Each returns null where the device's own would.
std::unique_ptr<BatchRunner> emulatedRunner(const BatchCircuit& circuit, const BatchSpec& spec,
                                            const gpu::DeviceInfo& device);
std::unique_ptr<ShotRunner> emulatedRunner(const ShotCircuit& circuit, const gpu::DeviceInfo& device);

}  // namespace quest::test
