/** @file
 * The one place where the library prints.
 */
#pragma once

#include <string_view>

namespace quest::reports {

/// Writes to std::cout, flushing it and stdout before and after, so that the text falls in order with printf's.
void write(std::string_view text);

/// Writes one line to standard error.
void warn(std::string_view message);

}  // namespace quest::reports
