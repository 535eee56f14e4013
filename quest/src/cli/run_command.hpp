/** @file
 * `quest run`.
 */
#pragma once

#include "cli/arguments.hpp"

namespace quest::cli {

/// Starts the environment itself, once it knows whether the GPU is wanted.
void runCommand(const RunArguments& arguments);

}  // namespace quest::cli
