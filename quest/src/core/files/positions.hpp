/** @file
 * Points at a place in a user's text. Lines may end in LF, CRLF or CR, and a column is a UTF-8 character.
 */
#pragma once

#include <string>
#include <string_view>

namespace quest::files {

/// `NAME:LINE:COLUMN` of the byte at `offset`.
std::string locate(std::string_view name, std::string_view text, std::size_t offset);

/// `NAME:LINE:COLUMN: error: CAUSE`, then the line, then a caret.
std::string describeFault(std::string_view name, std::string_view text, std::size_t offset, std::string_view cause);

}  // namespace quest::files
