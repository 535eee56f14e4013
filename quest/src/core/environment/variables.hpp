/** @file
 * The environment variables that are not settings. Each has an older name without "QUEST_", which the newer one beats.
 */
#pragma once

#include "core/base/types.hpp"

namespace quest::environment {

/// Each throws InputError if its variable is malformed.
bool readGpuSharing();
Real readDefaultEpsilon();

}  // namespace quest::environment
