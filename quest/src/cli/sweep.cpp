#include "cli/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/arguments.hpp"
#include "quest/include/perftune.h"

namespace quest::cli {

namespace {

constexpr qindex maxCombinations = 10000;

/// Sets the value, and returns it as the library spells it.
std::string tried(const std::string& name, const std::string& text) {
    if (text.find_first_not_of(" \t\r\n") == std::string::npos)
        throw BadInput(
            fmt::format("--sweep {} has a blank value. Give a list such as 64,128 or a range such as 10..13.", name));
    setQuESTSetting(name.c_str(), text.c_str());
    return getQuESTSetting(name.c_str());
}

/// Appends every number in the range that the setting accepts.
void appendRange(const std::string& name, const std::string& range, std::vector<std::string>& values) {
    const auto numberOf = [&](const std::string& text) {
        tried(name, text);
        return getQuESTNumericSetting(name.c_str());
    };
    const std::size_t dots = range.find("..");
    const qindex first = numberOf(range.substr(0, dots));
    const qindex last = numberOf(range.substr(dots + 2));
    if (first == QUEST_AUTO || last < first || last - first >= maxCombinations)
        throw BadInput(fmt::format(
            "--sweep {} has the range {}, but a range must rise through at most {} numbers. List the values.", name,
            range, maxCombinations));
    for (qindex value = first; value <= last; value++) {
        try {
            values.push_back(tried(name, std::to_string(value)));
        } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): such as a block size between two warps.
        }
    }
}

std::vector<std::string> valuesOf(const std::string& name, const std::string& list) {
    std::vector<std::string> values;
    for (std::size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
        end = std::min(list.find(',', start), list.size());
        const std::string item = list.substr(start, end - start);
        if (item.find("..") != std::string::npos)
            appendRange(name, item, values);
        else
            values.push_back(tried(name, item));
    }
    return values;
}

}  // namespace

std::vector<Combination> combinationsOf(const std::vector<std::pair<std::string, std::string>>& sweeps) {
    std::vector<Combination> combinations(1);
    std::vector<std::string_view> swept;
    for (const auto& [name, list] : sweeps) {
        // A name has many spellings, so the setting is recognised by its help text, which is unique.
        swept.emplace_back(getQuESTSettingHelp(name.c_str()));
        if (std::ranges::count(swept, swept.back()) > 1)
            throw BadInput(fmt::format("--sweep has {} twice. List all its values at once.", name));
        const std::vector<std::string> values = valuesOf(name, list);
        if (std::ssize(combinations) * std::ssize(values) > maxCombinations)
            throw BadInput(fmt::format("The sweeps make over {} combinations. List fewer values.", maxCombinations));

        std::vector<Combination> longer;
        for (const Combination& earlier : combinations)
            for (const std::string& value : values) longer.emplace_back(earlier).emplace_back(name, value);
        combinations = std::move(longer);
    }
    return combinations;
}

}  // namespace quest::cli
