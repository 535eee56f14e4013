/** @file
 * The user's choices for reports, and numbers and Pauli strings as text under them.
 */
#pragma once

#include <array>
#include <functional>
#include <string>

#include "core/operations/operation.hpp"

namespace quest::reports {

struct Style {
    Index maxRows = 32;    ///< 0 for no limit.
    Index maxColumns = 4;  ///< 0 for no limit.
    int significantFigures = 5;
    int numNewlines = 2;
    std::array<char, 4> pauliCharacters{'I', 'X', 'Y', 'Z'};
    bool indexesPaulis = false;

    [[nodiscard]] std::string real(Real value) const;

    /// Such as `1.5`, `-i`, `0.12+0.12i` or `(1e-7)-(2e+9)i`.
    [[nodiscard]] std::string complex(Complex value) const;

    /// Gives text such as `XIIZ` on `width` qubits, or `Z0 X3 ` if Paulis are indexed.
    [[nodiscard]] std::string pauliString(PauliMasks string, int width) const;

    /// Prints the text, and then the trailing newlines.
    void printLine(std::string text) const;

    /// Prints lines that each end in a newline. It throws InputError if no trailing newlines are allowed.
    void printLines(std::string text) const;
};

Style currentStyle();
void changeStyle(const std::function<void(Style&)>& change);

}  // namespace quest::reports
