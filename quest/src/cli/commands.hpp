/** @file
 * The subcommands of `quest`. Each starts the environment itself, once it knows whether the GPU is wanted.
 */
#pragma once

#include "cli/arguments.hpp"

namespace quest::cli {

void runCommand(const RunArguments& arguments);
void planCommand(const PlanArguments& arguments);
void tuneCommand(const TuneArguments& arguments);
void benchCommand(const BenchArguments& arguments);
void kernelsCommand(const KernelsArguments& arguments);

}  // namespace quest::cli
