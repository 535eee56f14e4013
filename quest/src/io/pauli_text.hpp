/** @file
 * Reads Pauli sums from text, in time linear in its size. docs/file-formats.md has the grammar.
 */
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/operations/sparse_paulis.hpp"

namespace quest::paulis {

enum class Form : std::uint8_t {
    dense,     ///< `0.5 XIZ`, where the rightmost Pauli is qubit 0.
    reversed,  ///< The same, but the leftmost is.
    indexed,   ///< `0.5 X2 Z0`, or `0.5 [X2 Z0] +`.
    either     ///< Indexed if there is an X, Y or Z and every letter has its number, and otherwise dense.
};

/// The dense forms refuse a text that is indexed. Throws InputError, whose message begins `NAME:LINE:COLUMN: ` if the
/// fault has a position.
SparseSum parseSparse(std::string_view text, Form form, std::string_view name);
SparseSum parseSparseFile(const std::string& path, Form form);

/// The same, for a PauliStrSum, so a qubit past 63 is refused.
std::vector<PauliTerm> parse(std::string_view text, Form form, std::string_view name);
std::vector<PauliTerm> parseFile(const std::string& path, Form form);

}  // namespace quest::paulis
