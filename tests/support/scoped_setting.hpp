/** @file
 * Gives a setting a value until the end of a scope.
 */
#pragma once

#include "core/runtime/settings.hpp"

namespace quest::test {

class ScopedSetting {
public:
    ScopedSetting(Setting setting, std::int64_t value) : setting_(setting) { settings::set(setting, value); }
    ScopedSetting(const ScopedSetting&) = delete;
    ScopedSetting& operator=(const ScopedSetting&) = delete;
    ~ScopedSetting() { settings::reset(setting_); }

private:
    Setting setting_;
};

}  // namespace quest::test
