/** @file
 * The values that a tuning profile gives, which beat only the compiled ones.
 */
#pragma once

#include <optional>
#include <vector>

#include "core/settings/table.hpp"

namespace quest::settings {

/// The value that one source gives each setting, if any.
using Layer = std::array<std::optional<std::int64_t>, table.size()>;

struct TunedSize {
    Precision precision = nativePrecision;
    int numBits = 0;  ///< Of one rank's share.

    bool operator==(const TunedSize&) const = default;
};

struct Tuned {
    Device device = Device::cpu;
    std::optional<TunedSize> size;  ///< Without one, the values hold for the whole process.
    Layer values{};
};

/// Replaces them all. A store takes those for its device and precision that are nearest to its size, if any are near.
/// Throws InputError, and changes nothing, if the GPU in use does not admit a value.
void setTuned(std::vector<Tuned> all);

/// Whether a call or a variable gives the value, so that no profile can.
bool isPinned(Setting setting);

}  // namespace quest::settings
