/** @file
 * Where the memory and the devices of a state in parts come from.
 */
#pragma once

#include <functional>
#include <memory>

#include "core/backend/part_device.hpp"

namespace quest::parts {

/// Both functions throw std::bad_alloc.
struct Hardware {
    int home = 0;  ///< The GPU that holds the matrices and other operands of kernels.
    std::function<std::unique_ptr<PartDevice>(int ordinal, std::size_t bytes)> makeDevice;
    std::function<std::shared_ptr<void>(std::size_t bytes)> allocateOnHost;
};

/// The machine's GPUs and pinned memory, if `spec` is for a GPU. Otherwise blocks of host memory stand in for the GPUs,
/// and the CPU does their work at once.
Hardware hardwareFor(const StoreSpec& spec);

/// Devices with no memory, whose work does nothing, so that a state of any size can be planned.
Hardware modelledHardware();

}  // namespace quest::parts
