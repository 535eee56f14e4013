#include "core/environment/variables.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "core/reports/output.hpp"
#include "core/settings/names.hpp"
#include "core/settings/values.hpp"
#include "core/tuning/in_force.hpp"
#include "core/validation/checks.hpp"
#include "quest/include/precision.h"

namespace quest::environment {

namespace {

constexpr const char* sharingVariable = "QUEST_PERMIT_NODES_TO_SHARE_GPU";
constexpr const char* epsilonVariable = "QUEST_DEFAULT_VALIDATION_EPSILON";
constexpr std::string_view blanks = " \t\r\n";

struct Variable {
    std::string_view name;
    std::string_view value;
};

std::optional<Variable> find(const char* name) {
    for (const char* spelling : {name, name + std::string_view("QUEST_").size()}) {
        const char* value = std::getenv(spelling);
        if (value != nullptr && std::string_view(value).find_first_not_of(blanks) != std::string_view::npos)
            return Variable{spelling, value};
    }
    return std::nullopt;
}

}  // namespace

bool readGpuSharing() {
    const auto variable = find(sharingVariable);
    if (!variable) return false;
    const auto [name, value] = *variable;
    insist(value == "0" || value == "1", "The environment variable {} is '{}'. Make it 0 or 1.", name, value);
    return value == "1";
}

Real readDefaultEpsilon() {
    FLOAT_TYPE epsilon = QUEST_UNSPECIFIED_DEFAULT_VALIDATION_EPSILON;
    const auto variable = find(epsilonVariable);
    if (!variable) return epsilon;

    const auto [name, value] = *variable;
    const char* first = value.data() + value.find_first_not_of(blanks);
    const char* last = value.data() + value.find_last_not_of(blanks) + 1;
    const auto [end, error] = std::from_chars(first + (*first == '+' ? 1 : 0), last, epsilon);
    insist(error == std::errc() && end == last && std::isfinite(epsilon) && epsilon >= 0,
           "The environment variable {} is '{}'. Make it a number of at least 0 that a qreal holds, such as 1e-10.",
           name, value);
    return epsilon;
}

void warnOfMisspeltVariables() {
    constexpr std::string_view prefix = "QUEST_";
    std::vector<std::string_view> known = settings::allNames();
    known.insert(known.end(), {sharingVariable, epsilonVariable, tuning::profileVariable, "QUEST_PROFILE"});
    for (const char* const* next = environ; next != nullptr && *next != nullptr; next++) {
        const std::string_view assignment = *next;
        const std::string_view name = assignment.substr(0, assignment.find('='));
        if (!settings::equalIgnoringCase(name.substr(0, prefix.size()), prefix) || std::ranges::count(known, name) != 0)
            continue;
        if (const auto nearest = settings::nearestName(name, known))
            reports::warn(fmt::format("The environment variable {} is ignored. Did you mean {}?", name, *nearest));
    }
}

}  // namespace quest::environment
