/** @file
 * The values that `quest bench --sweep` steps through.
 */
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace quest::cli {

/// A value for each setting, by name.
using Combination = std::vector<std::pair<std::string, std::string>>;

/// Each sweep is a name and a list such as "auto,32..128". With no sweep, there is one empty combination.
/// Needs a live environment, in which it tries every value, so that none is refused after minutes of timing.
std::vector<Combination> combinationsOf(const std::vector<std::pair<std::string, std::string>>& sweeps);

}  // namespace quest::cli
