/** @file
 * `quest bench` and `quest kernels`. Each starts the environment itself.
 */
#pragma once

#include "cli/arguments.hpp"

namespace quest::cli {

void benchCommand(const BenchArguments& arguments);
void kernelsCommand(const KernelsArguments& arguments);

}  // namespace quest::cli
