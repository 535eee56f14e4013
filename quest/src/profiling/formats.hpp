/** @file
 * A profile as text. docs/profiling.md describes the formats.
 */
#pragma once

#include "profiling/profile.hpp"

namespace quest::profile {

std::string tableOf(const Profile& profile);
std::string csvOf(const Profile& profile);
std::string jsonOf(const Profile& profile);

/// Chrome's trace format, which Perfetto opens.
std::string traceOf(const Profile& profile);

/// One HTML file, with no script and nothing to fetch.
std::string pageOf(const Profile& profile);

// The parts that the formats share.

/// Sentences on the whole run and on each device's roofline.
std::vector<std::string> summaryOf(const Profile& profile);

/// The headings, the total, and then each entry.
std::vector<std::vector<std::string>> cellsOf(const Profile& profile);

/// The tracks of a timeline.
enum class Lane : std::uint8_t { regions, host, gpu };
Lane laneOf(const Entry& entry);
inline constexpr std::array laneNames{"regions", "host", "GPU"};

/// By Arithmetic.
inline constexpr std::array arithmeticNames{"double", "single", "tensor"};
static_assert(arithmeticNames.size() == PeakRates{}.flopsPerSecond.size());

}  // namespace quest::profile
