/** @file
 * Guesses what a misspelt name was meant to be.
 */
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quest::settings {

/// The one of `known` that is nearest, unless none is near. All begin with "QUEST_", which `name` may lack.
std::optional<std::string_view> nearestName(std::string_view name, const std::vector<std::string_view>& known);

std::vector<std::string_view> allNames();

}  // namespace quest::settings
