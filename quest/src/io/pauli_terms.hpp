/** @file
 * Splits a Pauli sum's text into terms, before it is known whether the digits among the Paulis are codes or qubits.
 */
#pragma once

#include <string_view>
#include <vector>

#include "core/operations/operation.hpp"

namespace quest::paulis {

/// One term as the user wrote it. `start` and `paulis` point into the text.
struct WrittenTerm {
    const char* start = nullptr;
    Complex weight = 1;
    std::string_view paulis;  ///< Letters, digits, separators and `*`. It is empty for a constant.
    bool hasCoefficient = false;
    bool touchesCoefficient = false;  ///< As in `2X`.
    bool isBracketed = false;
    bool endsLine = false;  ///< No sign follows it.
};

/// Throws TextError.
std::vector<WrittenTerm> splitIntoTerms(std::string_view text);

/// How a term's Paulis use letters and digits.
struct Spelling {
    bool hasLetter = false;
    bool hasXyz = false;
    bool hasDigit = false;
    bool hasUnnumberedLetter = false;  ///< A lone `I` does not count, since it is a constant in either form.
    bool hasIndexedWord = false;       ///< Among several words, one is a letter and then only digits, as in `X0 Z`.

    explicit Spelling(std::string_view paulis);

    /// There is an X, Y or Z, and every letter has its number.
    [[nodiscard]] bool isIndexed() const { return hasXyz && !hasUnnumberedLetter; }
};

}  // namespace quest::paulis
