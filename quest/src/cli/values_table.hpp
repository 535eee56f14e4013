/** @file
 * Reads the file of `quest run --params`: a heading row of variables' names, and then a row for each set of values.
 */
#pragma once

#include <span>
#include <string>
#include <vector>

namespace quest::cli {

struct ValuesTable {
    std::vector<double> values;     ///< The sets one after another, each in the order of the circuit's variables.
    std::vector<std::size_t> rows;  ///< Each set's row in the file, counted from 1 as a spreadsheet does.
    std::vector<std::string> unusedHeadings;  ///< Of the columns that name no variable.
};

/// `path` names the text in messages. Throws BadInput.
ValuesTable parseValuesTable(std::string_view text, const std::string& path, std::span<const std::string> variables);

}  // namespace quest::cli
