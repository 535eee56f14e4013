/** @file
 * The two ways to refuse a request, and the switches that users have over them.
 *
 * A message is formatted only on refusal, so a check that passes costs one branch.
 */
#pragma once

#include <fmt/core.h>

#include "core/base/errors.hpp"
#include "core/base/types.hpp"

namespace quest {

namespace validation {

bool isOn();
void setOn(bool on);

/// The tolerance of numerical checks.
Real epsilon();
void setEpsilon(Real tolerance);

/// Whether numerical checks are made: validation is on, and the tolerance is not 0.
bool isNumeric();

/// Throws InputError.
[[noreturn]] void refuseFormatted(fmt::string_view format, fmt::format_args arguments);

}  // namespace validation

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... arguments) {
    validation::refuseFormatted(format, fmt::make_format_args(arguments...));
}

/// A check that holds even with validation off, since the call could not be carried out, or not within its memory.
template <typename... Args>
void checkAlways(bool condition, fmt::format_string<Args...> format, Args&&... arguments) {
    if (!condition) [[unlikely]]
        validation::refuseFormatted(format, fmt::make_format_args(arguments...));
}

/// A check that turning validation off skips.
template <typename... Args>
void checkIfValidating(bool condition, fmt::format_string<Args...> format, Args&&... arguments) {
    if (!condition && validation::isOn()) [[unlikely]]
        validation::refuseFormatted(format, fmt::make_format_args(arguments...));
}

}  // namespace quest
