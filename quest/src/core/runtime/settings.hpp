/** @file
 * The current value of each tunable setting. table.json holds their names, ranges, defaults and help.
 *
 * A value comes from the strongest source that gives one. Whatever is refused throws InputError and changes nothing.
 */
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/types.hpp"

namespace quest {

/// In the order of table.json.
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
    minQubitsForDistribution,
    maxMessageBytes,
    maxBytesInFlight,
    gpuExchange,
    simulatedLatency,
    firstOfKernels,  ///< From here on, each is one kernel's threads per block.
};

/// The value of a setting that the library is left to choose.
inline constexpr std::int64_t automatic = -1;

/// The values of Setting::execution, Setting::gpuStages and Setting::gpuExchange, besides `automatic`.
enum class Execution : std::uint8_t { deferred, eager };
enum class GpuStages : std::uint8_t { tensor, portable };
enum class GpuExchange : std::uint8_t { ipc, direct, staged };

namespace settings {

/// Cheap enough to call for every gate, from any thread.
std::int64_t get(Setting setting);

/// The same for one store, for whose device, precision and size a profile may have a value.
std::int64_t get(Setting setting, const StoreSpec& store);

/// Gives a value as the user's call, which beats every other source.
void set(Setting setting, std::int64_t value);

/// As `set`, with the value spelt as in an environment variable. Blank text resets the setting.
void setFromText(Setting setting, std::string_view text);

/// Withdraws the value that a call gave.
void reset(Setting setting);

/// The setting with this name, in any letter case and with or without "QUEST_".
Setting named(std::string_view name);

/// The threads per block as QuEST's calls have it: always a positive number, so the compiled one under `automatic`.
int threadsPerBlock();
void setThreadsPerBlock(int numThreads);

/// What limits the threads per block. The defaults hold where no GPU is used.
struct BlockLimits {
    int warpSize = 32;
    int maxThreads = 1024;
};

/// Reads every setting's environment variable, and checks later calls against `limits`. All or nothing.
void readVariables(BlockLimits limits = {});

/// A setting as reports show it: as it holds for the largest register that a profile has values for.
struct Entry {
    const char* name;
    std::string value;   ///< Such as "128", "auto" or "4MiB".
    const char* source;  ///< "call", "environment", "profile" or "compiled".
    const char* help;
    std::int64_t number;
};

Entry describe(Setting setting);
std::vector<Entry> describeAll();

}  // namespace settings

}  // namespace quest

namespace quest::settings {

// Each GPU kernel's own setting of the threads per block, and the number that it really used.

/// The setting of the kernel with this name, such as "quest::tensorPass"; the overall one if it has none.
Setting blockSizeSettingOf(std::string_view kernel);

void noteBlockSize(Setting ofKernel, int blockSize);

/// Of the kernel's last launch, or 0 if it has had none.
int lastBlockSize(Setting ofKernel);

}  // namespace quest::settings
