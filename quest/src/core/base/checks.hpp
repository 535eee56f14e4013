/** @file
 * Checks that refuse a request with an InputError, and the switches with which users turn validation off.
 *
 * A message is formatted only on refusal, so a check that passes costs one branch.
 */
#pragma once

#include <fmt/format.h>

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

/// fmt 9 offers only a conversion, which fmt 12 deprecates.
template <typename Format>
fmt::string_view textOfFormat(const Format& format) {
#if FMT_VERSION >= 100000
    return format.get();
#else
    return format;
#endif
}

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... arguments) {
    validation::refuseFormatted(textOfFormat(format), fmt::make_format_args(arguments...));
}

/// Checks even when validation is off. Use it where the call would otherwise be impossible, or would overrun memory.
template <typename... Args>
void checkAlways(bool condition, fmt::format_string<Args...> format, Args&&... arguments) {
    if (!condition) [[unlikely]]
        validation::refuseFormatted(textOfFormat(format), fmt::make_format_args(arguments...));
}

/// Checks only while validation is on.
template <typename... Args>
void checkIfValidating(bool condition, fmt::format_string<Args...> format, Args&&... arguments) {
    if (!condition && validation::isOn()) [[unlikely]]
        validation::refuseFormatted(textOfFormat(format), fmt::make_format_args(arguments...));
}

}  // namespace quest
