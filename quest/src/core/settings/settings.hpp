/** @file
 * The current value of each tunable setting.
 */
#pragma once

#include <cstdint>

namespace quest {

enum class Setting : std::uint8_t {
    gpuThreadsPerBlock,
    gpuTileQubits,
    gpuMaxBlocks,
    gpuStages,
    cpuThreads,
    cpuTileQubits,
    execution,
    queueBytes,
    minQubitsForThreads,
    minQubitsForGpu,
};

/// The value of a setting that the library is left to choose.
inline constexpr std::int64_t automatic = -1;

/// The values of Setting::execution and Setting::gpuStages, besides `automatic`.
enum class Execution : std::uint8_t { deferred, eager };
enum class GpuStages : std::uint8_t { tensor, portable };

namespace settings {

/// Cheap enough to call for every gate, from any thread.
std::int64_t get(Setting setting);

}  // namespace settings

}  // namespace quest
