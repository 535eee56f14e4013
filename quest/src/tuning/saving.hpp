/** @file
 * Adds to a profile's file. Readers see the old file or the new one, and writers take turns, so none loses an entry.
 */
#pragma once

#include "tuning/profile_text.hpp"

namespace quest::tuning {

// Changes an entry of a profile's text in place. A JSON library would drop the user's comments and layout.

/// The text with `added` in place of the entry that counts for its key, or else at the end. Comments within a replaced
/// entry move above the new one. Throws InputError, in which `name` stands for the text, if it is not a profile.
std::string withEntry(std::string text, const Entry& added, const std::string& name);

/// Whether there is a tuning profile at the path, even a damaged one.
bool holdsProfile(const std::string& path);

// Neither of these is collective. Both throw InputError if the path cannot be written, or holds something other than a
// profile.

void checkCanSave(const std::string& path);
void save(const std::string& path, std::span<const Entry> additions);

}  // namespace quest::tuning
