/** @file
 * `quest bench` and `quest kernels`. Each starts the environment itself.
 */
#pragma once

#include "cli/arguments.hpp"

namespace quest::cli {

// `quest run` and `quest plan`.

/// Starts the environment itself, once it knows whether the GPU is wanted.
void runCommand(const RunArguments& arguments);

void planCommand(const PlanArguments& arguments);

// `quest tune`, which starts the environment itself.

void tuneCommand(const TuneArguments& arguments);

void benchCommand(const BenchArguments& arguments);
void kernelsCommand(const KernelsArguments& arguments);

}  // namespace quest::cli
