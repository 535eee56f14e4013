/** @file
 * Calls that between them launch every kernel that a device has.
 */
#pragma once

namespace quest::cli {

/// Holds two registers and a diagonal of 2^numQubits elements at once. Leaves settings changed, and validation off.
void launchEveryKernel(int numQubits, bool usesGpu);

}  // namespace quest::cli
