/** @file
 * Brings a reduction's result to the host without waiting for it.
 */
#pragma once

#include "core/backend/state_kernels.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

/// `sum` is a Real or a complex pair on the device, which later work on the stream may overwrite.
std::unique_ptr<PendingSum> startFetchOn(Stream& stream, const void* sum, std::size_t bytes);

}  // namespace quest::gpu
