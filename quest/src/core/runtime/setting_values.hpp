/** @file
 * How a setting's values are spelt, which values are valid, and what a misspelt name may have meant.
 * cmake/Settings.cmake holds the same rules for CMake options.
 */
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/runtime/setting_table.hpp"

namespace quest::settings {

/// The values that a row admits on the present hardware.
class Rule {
public:
    Rule(const Row& row, BlockLimits limits);

    [[nodiscard]] Rule withoutAutomatic() const;

    /// Throws InputError, which begins with `subject`, unless the value is valid.
    void check(std::int64_t value, std::string_view subject) const;

    /// The valid value that the text spells, or nothing if it is blank. Throws as `check` does.
    [[nodiscard]] std::optional<std::int64_t> parse(std::string_view text, std::string_view subject) const;

private:
    [[nodiscard]] bool admitsNumber(std::int64_t value) const;
    [[nodiscard]] std::string description() const;
    [[nodiscard]] std::string nearestTo(std::int64_t value) const;
    [[noreturn]] void refuse(std::string_view subject, std::string_view text, std::optional<std::int64_t> value) const;

    const Row* row_;
    std::int64_t step_;
    std::int64_t min_;
    std::int64_t max_;
    bool allowsAutomatic_;
};

/// The spelling of a valid value.
std::string spell(const Row& row, std::int64_t value);

/// The numbers that the value of a list holds.
std::vector<int> unpackList(std::int64_t value);

std::string_view trim(std::string_view text);

bool equalIgnoringCase(std::string_view a, std::string_view b);

/// The nearest of the `known` names, if one is near. They all begin with "QUEST_", which `name` may lack.
std::optional<std::string_view> nearestName(std::string_view name, const std::vector<std::string_view>& known);

std::vector<std::string_view> allNames();

}  // namespace quest::settings
