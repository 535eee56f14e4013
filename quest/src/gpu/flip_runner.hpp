/** @file
 * Applies a run of classical logic to a GPU's store, a span at a time.
 */
#pragma once

#include "core/backend/store.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

/// Store::tryFlips. It declines if the run changes more bits than a span holds, or if there is no memory for a span.
bool tryFlipsBySpans(Store& store, Stream& stream, const std::vector<Flip>& flips, Index numGates);

}  // namespace quest::gpu
