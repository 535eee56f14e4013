/** @file
 * Attaches the observers that environment variables ask for, and ends them with the environment.
 */
#pragma once

namespace quest::observers {

/// Collective. Throws InputError, having attached nothing, if QUEST_PROFILE is not valid.
void start(bool usesGpu);

/// Collective. Writes the profile that was asked for, and finalises the tool.
void stop();

/// Whether anything on any rank records regions. Every rank has the same answer, so it may decide a flush.
bool areRegionsWatched();

}  // namespace quest::observers

namespace quest::kokkos {

/// Loads the first library in KOKKOS_TOOLS_LIBS, and says whether there was one. A failure is only a warning.
bool attachTool(bool usesGpu);

/// Ends the tool's open regions and finalises it. Call it before MPI is finalised, since the tool may use MPI.
void detachTool();

}  // namespace quest::kokkos
