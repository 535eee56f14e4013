/** @file
 * Describes the build, the hardware and the settings.
 */
#pragma once

#include <string>

#include "core/base/types.hpp"

namespace quest::reports {

/// Needs a live environment.
std::string describeEnvironment();

/// The C name of the type, such as "double".
const char* nameOf(Precision precision);

}  // namespace quest::reports
