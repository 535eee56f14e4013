/** @file
 * The rows of settings.json, which CMake turns into C++ together with the defaults chosen for this build.
 */
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/types.hpp"
#include "core/runtime/settings.hpp"

namespace quest::settings {

enum class Type : std::uint8_t {
    integer,
    warps,   ///< A number of threads that makes whole warps. The GPU in use replaces the range.
    size,    ///< Bytes, spelt with an optional unit.
    choice,  ///< An index into the row's choices.
    list,    ///< A few small numbers, spelt with commas. setting_values.cpp says how they are packed.
};

struct Row {
    Setting setting;
    const char* name;
    Type type;
    std::int64_t min;
    std::int64_t max;
    std::array<std::string_view, 4> choices;
    bool allowsAutomatic;
    bool isSameOnAllRanks;  ///< Whether ranks must agree on the value, since it decides when or how they communicate.
    std::int64_t compiled;
    const char* help;
    std::optional<Device> sizedOn;  ///< The device on which a tuning profile may have a value for each size.
    std::string_view kernel;        ///< The kernel whose threads per block this is, if any.

    [[nodiscard]] constexpr bool isOfKernel() const { return !kernel.empty(); }
};

inline constexpr auto table = std::to_array<Row>({
#include "core/runtime/setting_rows.inc"
});

constexpr std::size_t indexOf(Setting setting) { return static_cast<std::size_t>(setting); }

constexpr const Row& rowOf(Setting setting) { return table[indexOf(setting)]; }

/// The value that one source gives each setting, if any.
using Layer = std::array<std::optional<std::int64_t>, table.size()>;

struct TunedSize {
    Precision precision = nativePrecision;
    int numBits = 0;  ///< Of one rank's share.

    bool operator==(const TunedSize&) const = default;
};

/// Values from a tuning profile. They beat only the compiled values.
struct Tuned {
    Device device = Device::cpu;
    std::optional<TunedSize> size;  ///< Without a size, the values hold for the whole process.
    Layer values{};
};

/// Replaces all tuned values. A store takes those of its device and precision with the nearest size, if one is near.
/// Throws InputError, and changes nothing, if the GPU in use does not admit a value.
void setTuned(std::vector<Tuned> all);

/// Whether a call or a variable gives the value, so that a tuning profile has no effect on it.
bool isPinned(Setting setting);

}  // namespace quest::settings
