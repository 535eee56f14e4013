#include "core/base/checks.hpp"

#include <atomic>

#include "quest/include/precision.h"

namespace quest::validation {

namespace {

std::atomic<bool> isEnabled{true};

/// The tolerance is kept as the sum of two doubles, since an atomic long double would need libatomic.
std::atomic<double> leadingPart{static_cast<FLOAT_TYPE>(QUEST_UNSPECIFIED_DEFAULT_VALIDATION_EPSILON)};
std::atomic<double> trailingPart{0};

}  // namespace

bool isOn() { return isEnabled.load(std::memory_order_relaxed); }

void setOn(bool on) { isEnabled = on; }

Real epsilon() {
    return Real{leadingPart.load(std::memory_order_relaxed)} + trailingPart.load(std::memory_order_relaxed);
}

void setEpsilon(Real tolerance) {
    const auto leading = static_cast<double>(tolerance);
    leadingPart = leading;
    trailingPart = std::isfinite(leading) ? static_cast<double>(tolerance - leading) : 0;
}

bool isNumeric() { return isOn() && epsilon() != 0; }

void refuseFormatted(fmt::string_view format, fmt::format_args arguments) {
    throw InputError(fmt::vformat(format, arguments));
}

}  // namespace quest::validation
