/** @file
 * Each GPU kernel's own setting of the threads per block, and the number that it really used.
 */
#pragma once

#include "core/settings/settings.hpp"

namespace quest::settings {

/// The setting of the kernel with this name, such as "quest::tensorPass"; the overall one if it has none.
Setting blockSizeSettingOf(std::string_view kernel);

void noteBlockSize(Setting ofKernel, int blockSize);

/// Of the kernel's last launch, or 0 if it has had none.
int lastBlockSize(Setting ofKernel);

}  // namespace quest::settings
