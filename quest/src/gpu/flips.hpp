/** @file
 * Applies a run of classical logic to a GPU's store, as Store::tryFlips.
 */
#pragma once

#include "core/backend/store.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

/// Declines if the run changes more bits than a span holds, or if there is no memory for one.
bool tryFlipsOn(Store& store, Stream& stream, const std::vector<Flip>& flips, Index numGates);

}  // namespace quest::gpu
