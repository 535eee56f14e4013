#include "core/environment/variables.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "core/validation/checks.hpp"
#include "quest/include/precision.h"

namespace quest::environment {

namespace {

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
    const auto variable = find("QUEST_PERMIT_NODES_TO_SHARE_GPU");
    if (!variable) return false;
    const auto [name, value] = *variable;
    insist(value == "0" || value == "1", "The environment variable {} is '{}'. Make it 0 or 1.", name, value);
    return value == "1";
}

Real readDefaultEpsilon() {
    FLOAT_TYPE epsilon = QUEST_UNSPECIFIED_DEFAULT_VALIDATION_EPSILON;
    const auto variable = find("QUEST_DEFAULT_VALIDATION_EPSILON");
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

}  // namespace quest::environment
