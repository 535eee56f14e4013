/** @file
 * The entry points of the back ends that only distribution needs.
 */
#pragma once

#include <array>
#include <optional>

#include "core/backend/store.hpp"

namespace quest::cpu {

/// The tile that such a store would have.
TileShape tileShapeOf(const StoreSpec& spec);

}  // namespace quest::cpu

namespace quest::gpu {

/// The tile that such a store would have on a data-centre GPU. It needs none.
TileShape tileShapeOf(const StoreSpec& spec);

// The rest need an available GPU.

/// Differs between any two GPUs.
using DeviceId = std::array<char, 16>;

/// Makes all threads use one of the visible GPUs, taken in turn. Call it before anything else uses one.
DeviceId bindToDevice(int rankOnNode);

/// The number of the GPU in use, among those that are visible.
int ordinal();

/// Host memory that kernels can reach. `allocatePinned` throws std::bad_alloc.
void* allocatePinned(std::size_t bytes);
void releasePinned(void* memory) noexcept;

/// Lets another process of this machine reach an allocation.
using MemoryHandle = std::array<char, 64>;

/// These give nothing or null where the driver, or the wiring of the GPUs, does not allow it.
std::optional<MemoryHandle> exportMemory(void* memory);
void* importMemory(const MemoryHandle& handle);
void closeImport(void* memory) noexcept;

}  // namespace quest::gpu
