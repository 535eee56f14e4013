/** @file
 * `quest tune`, which starts the environment itself.
 */
#pragma once

#include "cli/arguments.hpp"

namespace quest::cli {

void tuneCommand(const TuneArguments& arguments);

}  // namespace quest::cli
