/** @file
 * The launch of the kernels that run a small circuit for many members.
 */
#pragma once

#include "gpu/program/batch_program.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

/// The program's tables and the arrays are in device memory.
void launchBatch(Stream& stream, const Work& work, const BatchProgram& program, const BatchArrays& arrays);

}  // namespace quest::gpu
