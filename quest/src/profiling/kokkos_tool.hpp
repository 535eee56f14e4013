/** @file
 * Hosts a library that is written to the Kokkos Tools interface.
 */
#pragma once

namespace quest::kokkos {

/// Loads the first library in KOKKOS_TOOLS_LIBS, and says whether there was one. A failure is only a warning.
bool attachTool(bool usesGpu);

/// Ends the tool's open regions and finalises it. A tool that uses MPI needs that still running.
void detachTool();

}  // namespace quest::kokkos
