/** @file
 * Pauli sums as tables: with a heading row, or with each label before its coefficient.
 */
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "io/pauli_terms.hpp"

namespace quest::paulis {

enum class Column : std::uint8_t { rowNumber, label, coefficient, imaginaryPart };

struct TableLayout {
    bool hasHeading = false;
    std::vector<Column> columns{};  ///< Empty if the lines are ordinary terms.
};

/// The lines are not blank, and have no comments. These two throw TextError.
TableLayout findLayout(std::span<const std::string_view> lines);
WrittenTerm readRow(std::string_view row, std::span<const Column> columns);

}  // namespace quest::paulis
