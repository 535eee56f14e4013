/** @file
 * Adds entries to the file of a tuning profile.
 *
 * Readers see the old file or the new one. Writers take turns, so that none loses another's entry.
 */
#pragma once

#include "tuning/profile_text.hpp"

namespace quest::tuning {

/// Puts `added` in place of the last entry with its key, or else at the end. Comments within a replaced entry move
/// above the new one. This edits the text itself, since a JSON library would drop the user's comments and layout.
/// Throws InputError, in which `name` stands for the text, if it is not a tuning profile.
std::string withEntry(std::string text, const Entry& added, const std::string& name);

/// Whether there is a tuning profile at the path, even a damaged one.
bool holdsProfile(const std::string& path);

/// These throw InputError if the path cannot be written, or holds anything but a tuning profile. They are not
/// collective.
void checkCanSave(const std::string& path);
void save(const std::string& path, std::span<const Entry> additions);

}  // namespace quest::tuning
