/** @file
 * Lays out the bodies of reports. Each result is indented lines, and shows only the ends of what exceeds the limits.
 */
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "api/reports/style.hpp"

namespace quest::reports {

using Cells = std::vector<std::string>;

/// A row of aligned cells for each index.
std::string table(const Style& style, Index numRows, const std::function<Cells(Index)>& row);

std::string grid(const Style& style, Index size, const std::function<Complex(Index row, Index column)>& element);

/// Each element stands further right than the last.
std::string diagonal(const Style& style, Index size, const std::function<Complex(Index)>& element);

using Fields = std::vector<std::pair<std::string, std::string>>;

/// A `[title]`, then a `key.....value` row for each field.
std::string section(std::string_view title, const Fields& fields);

/// Such as "1 qubit" or "2 qubits".
std::string counted(Index count, std::string_view noun);

}  // namespace quest::reports
