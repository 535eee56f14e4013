/** @file
 * The current value of each tunable setting. settings.json holds their names, ranges, defaults and help.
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

/// The ids in settings.json, in its order.
enum class Setting : std::uint8_t {
#include "core/runtime/setting_ids.inc"
    firstOfKernels,  ///< From here on, each is one kernel's threads per block.
};

/// The value of a setting that the library is left to choose.
inline constexpr std::int64_t automatic = -1;

/// The values of the settings of the same names, besides `automatic`.
enum class Execution : std::uint8_t { deferred, eager };
enum class GpuStages : std::uint8_t { tensor, portable };
enum class GpuExchange : std::uint8_t { ipc, direct, staged };
enum class LiveQubits : std::uint8_t { on, off };
enum class Split : std::uint8_t { on, off, cpu };

namespace settings {

/// Cheap enough to call for every gate, from any thread.
std::int64_t get(Setting setting);

/// The value for one store. A tuning profile may have a special value for the store's device, precision and size.
std::int64_t get(Setting setting, const StoreSpec& store);

/// The numbers of a setting that is a list. There are none if it is automatic.
std::vector<int> getList(Setting setting);

/// Gives a value as the user's call, which beats every other source.
void set(Setting setting, std::int64_t value);

/// As `set`, with the value spelt as in an environment variable. Blank text resets the setting.
void setFromText(Setting setting, std::string_view text);

/// Withdraws the value that a call gave.
void reset(Setting setting);

/// The setting with this name, in any letter case and with or without "QUEST_".
Setting named(std::string_view name);

/// The threads per block for QuEST's getter and setter. It is always positive, so `automatic` reads as the default.
int threadsPerBlock();
void setThreadsPerBlock(int numThreads);

/// Takes the default that one of the program's files was compiled with. It may be called before any initialiser has
/// run, so readVariables checks it.
void noteProgramsThreadsPerBlock(int numThreads);

/// What limits the threads per block. The defaults hold where no GPU is used.
struct BlockLimits {
    int warpSize = 32;
    int maxThreads = 1024;
};

/// Reads all the settings' environment variables, or none if one is invalid. Later calls are checked against `limits`.
void readVariables(BlockLimits limits = {});

/// A setting as reports show it: with its value for the largest register in the tuning profile.
struct Entry {
    const char* name;
    std::string value;   ///< Such as "128", "auto" or "4MiB".
    const char* source;  ///< "call", "environment", "profile" or "compiled".
    const char* help;
    std::int64_t number;
};

Entry describe(Setting setting);
std::vector<Entry> describeAll();

/// The block-size setting of a kernel such as "quest::tensorPass", or the overall setting if the kernel has none.
Setting blockSizeSettingOf(std::string_view kernel);

/// Record and return the block size that a kernel's last launch really used, which is 0 before its first launch.
void noteBlockSize(Setting ofKernel, int blockSize);
int lastBlockSize(Setting ofKernel);

}  // namespace settings

}  // namespace quest
