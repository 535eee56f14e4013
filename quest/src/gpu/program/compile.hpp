/** @file
 * Supplies a GPU's costs and tile shape, and chooses the cheaper kind of stage for each pass.
 *
 * One kernel holding both kinds would run out of GPU registers, so a pass has only one kind.
 */
#pragma once

#include <variant>

#include "core/backend/backends.hpp"
#include "gpu/program/register_encoder.hpp"
#include "gpu/program/tensor_encoder.hpp"

namespace quest::gpu {

using CompiledPass = std::variant<RegisterPass, TensorPass>;

TileShape chooseTileShape(const StoreSpec& store, const DeviceInfo& device);

/// How the blocks hold a pass's tile. A cluster leaves out the bits that the pass does not need.
TileGeometry geometryOf(const Pass& pass, const StoreSpec& store, const DeviceInfo& device);

/// Whether gates are applied in double precision even to a store of floats, as they are where that is fast. A matrix
/// rounded to floats is not quite unitary, so repeating a gate changes the norm steadily: by -3e-8 for each Hadamard.
bool computesInDouble(const StoreSpec& store, const DeviceInfo& device);

/// The tile has at least numSlots bits.
CompiledPass compile(const Pass& pass, const StoreSpec& store, const DeviceInfo& device);

}  // namespace quest::gpu
