/** @file
 * Attaches the observers that the environment's variables ask for, and ends them with the environment.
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
