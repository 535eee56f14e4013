/** @file
 * `quest run` and `quest plan`.
 */
#pragma once

#include "cli/arguments.hpp"

namespace quest::cli {

/// Starts the environment itself, once it knows whether the GPU is wanted.
void runCommand(const RunArguments& arguments);

void planCommand(const PlanArguments& arguments);

}  // namespace quest::cli
