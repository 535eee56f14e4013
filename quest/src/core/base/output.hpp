/** @file
 * The one place where the library prints.
 */
#pragma once

#include <string>
#include <string_view>

namespace quest {

/// Turns reports and warnings on or off. They are off on every rank of a job but the first.
void setPrinting(bool isOn);

/// Writes to std::cout, flushing it and stdout before and after, so that the text falls in order with printf's.
void printReport(std::string_view text);

/// Writes one line to standard error.
void warn(std::string_view message);

/// Gives four digits and a unit, such as "1.5 GiB". It takes a real, since the size of a refused register can overflow
/// an integer.
std::string formatBytes(double bytes);

}  // namespace quest
