/** @file
 * The one place where the library prints.
 */
#pragma once

#include <string>
#include <string_view>

namespace quest {

/// Of the ranks of a job, only the first prints.
void setPrinting(bool isOn);

/// Writes to std::cout, flushing it and stdout before and after, so that the text falls in order with printf's.
void printReport(std::string_view text);

/// Writes one line to standard error.
void warn(std::string_view message);

/// Four figures and a unit, such as "1.5 GiB". It takes a real, since refused sizes overflow integers.
std::string formatBytes(double bytes);

}  // namespace quest
