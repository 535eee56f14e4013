/** @file
 * Adds to a profile's file. Readers see the old file or the new one, and writers take turns, so none loses an entry.
 */
#pragma once

#include "core/tuning/profile.hpp"

namespace quest::tuning {

/// Whether there is a tuning profile at the path, even a damaged one.
bool holdsProfile(const std::string& path);

// Neither of these is collective. Both throw InputError if the path cannot be written, or holds something other than a
// profile.

void checkCanSave(const std::string& path);
void save(const std::string& path, std::span<const Entry> additions);

}  // namespace quest::tuning
