/** @file
 * Changes an entry of a profile's text in place. A JSON library would drop the user's comments and layout.
 */
#pragma once

#include "core/tuning/profile.hpp"

namespace quest::tuning {

/// The text with `added` in place of the entry that counts for its key, or else at the end. Comments within a replaced
/// entry move above the new one. Throws InputError, in which `name` stands for the text, if it is not a profile.
std::string withEntry(std::string text, const Entry& added, const std::string& name);

}  // namespace quest::tuning
