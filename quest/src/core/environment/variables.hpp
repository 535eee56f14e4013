/** @file
 * The environment variables that are not settings. The first two have older names without "QUEST_", which the newer
 * beat.
 */
#pragma once

#include "core/base/types.hpp"

namespace quest::environment {

/// Each throws InputError if its variable is malformed.
bool readGpuSharing();
Real readDefaultEpsilon();

/// Warns of each QUEST_ variable whose name is near to one that the library reads. Others, such as the QUEST_ROOT of a
/// cluster's module, are not its business.
void warnOfMisspeltVariables();

}  // namespace quest::environment
