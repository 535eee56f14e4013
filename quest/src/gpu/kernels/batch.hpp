/** @file
 * The launch of the kernels that run a circuit for many members.
 */
#pragma once

#include "gpu/program/batch/program.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu::batch {

/// The program's tables and the arrays are in device memory. The members are shots if the arrays have those.
void launchBatch(Stream& stream, const Work& work, const Program& program, const Arrays& arrays);

}  // namespace quest::gpu::batch
