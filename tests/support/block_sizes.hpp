/** @file
 * The block sizes that a build accepts.
 */
#pragma once

#include "quest/include/config.h"

namespace quest::test {

inline constexpr int blockSizeStep = QUEST_COMPILE_HIP != 0 ? 64 : 32;

}  // namespace quest::test
