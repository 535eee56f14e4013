#include "io/pauli_terms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/operations/paulis.hpp"
#include "io/pauli_lines.hpp"
#include "io/pauli_tables.hpp"

namespace quest::paulis {

namespace {

/// A spreadsheet's error, such as #REF!, begins as a comment does, so its term would otherwise be dropped silently.
void checkNoSpreadsheetError(std::string_view line) {
    for (const std::string_view error : {"#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?"})
        if (line.starts_with(error))
            throw TextError{&line.front(),
                            fmt::format("expected a coefficient, but found the spreadsheet error {}", error)};
}

/// Reads the coefficient, or only the sign of a term that has none.
void readWeight(LineReader& line, bool isTableRow, WrittenTerm& term) {
    LineReader ahead = line;
    const Real sign = ahead.takeSign().value_or(1);
    ahead.skipSeparators();
    // In a table whose coefficients come first, Paulis begin a row only if a cell is empty.
    term.hasCoefficient = isTableRow || (!ahead.atLetter() && ahead.peek() != '[');
    if (term.hasCoefficient) {
        term.weight = line.coefficient();
        return;
    }
    term.weight = sign;
    line = ahead;
    if (ahead.take("i") && !ahead.atDigit() && std::string_view("ixyz").find(ahead.peek()) == std::string_view::npos)
        throw TextError{
            line.position(),
            "this i could be the imaginary unit or the identity. Write 1i for the number, or I for the Pauli"};
}

/// Skips what may come between two factors of a product, and says whether there was anything.
bool skipJoin(LineReader& line) {
    const bool isSeparated = line.skipSeparators();
    if (!line.take("*")) return isSeparated;
    line.skipSeparators();
    if (!line.atLetter() && line.peek() != '[') line.expected("a Pauli after '*'");
    return true;
}

WrittenTerm readTerm(LineReader& line, bool isTableRow) {
    WrittenTerm term;
    term.start = line.position();
    readWeight(line, isTableRow, term);
    term.touchesCoefficient = !skipJoin(line) && term.hasCoefficient;
    term.isBracketed = line.take("[");
    line.skipSeparators();

    const char* const first = line.position();
    const char* end = first;
    for (; line.atLetter() || line.atDigit(); skipJoin(line)) {
        line.advance();
        end = line.position();
    }
    term.paulis = {first, end};
    if (term.isBracketed && !line.take("]")) line.expected("a Pauli with its qubit, such as X0, or ']'");
    line.skipSeparators();
    term.endsLine = line.atEnd();
    if (!term.endsLine && !line.atSign()) line.expected("a Pauli (I, X, Y or Z)");
    return term;
}

/// The lines that hold more than separators, without their comments.
std::vector<std::string_view> linesOf(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const auto isBreak = [](char character) { return character == '\n' || character == '\r'; };
        const std::string_view whole(text.begin(), std::ranges::find_if(text, isBreak));
        text.remove_prefix(std::min(whole.size() + 1, text.size()));
        checkNoSpreadsheetError(whole);
        const std::string_view content = whole.substr(0, whole.find('#'));
        LineReader line(content);
        line.skipSeparators();
        if (!line.atEnd()) lines.push_back(content);
    }
    return lines;
}

}  // namespace

std::vector<WrittenTerm> splitIntoTerms(std::string_view text) {
    const std::vector<std::string_view> lines = linesOf(text);
    const TableLayout layout = findLayout(lines);
    // Ordinary terms begin with their coefficient too, and may be written in more ways than a row.
    const bool areTerms = layout.columns.empty() || layout.columns == std::vector{Column::coefficient, Column::label};
    std::vector<WrittenTerm> terms;
    for (const std::string_view content : std::span(lines).subspan(layout.hasHeading ? 1 : 0)) {
        if (!areTerms) {
            terms.push_back(readRow(content, layout.columns));
            continue;
        }
        const bool isTableRow = !layout.columns.empty() || content.find_first_of(",;") != std::string_view::npos;
        LineReader line(content);
        for (line.skipSeparators(); !line.atEnd(); line.skipSeparators()) {
            terms.push_back(readTerm(line, isTableRow));
            if (!layout.columns.empty() && terms.back().paulis.empty() && !terms.back().isBracketed)
                line.expected("a label, such as X0 Z3, or I for a constant");
            // A minus stays, to be read with the next coefficient.
            line.take("+");
        }
    }
    return terms;
}

Spelling::Spelling(std::string_view paulis) {
    for (LineReader line(paulis); !line.atEnd();) {
        const bool beginsWord = line.skipFillers() || line.position() == paulis.data();
        hasDigit = hasDigit || line.atDigit();
        if (!line.atLetter()) {
            if (!line.atEnd()) line.advance();
            continue;
        }
        const char* const letter = line.position();
        hasLetter = true;
        hasXyz = hasXyz || codeOf(*letter) != 0;
        line.advance();

        LineReader ahead = line;
        ahead.skipSeparators();
        hasUnnumberedLetter = hasUnnumberedLetter || (!ahead.atDigit() && (hasXyz || paulis.size() > 1));

        if (!beginsWord || !line.atDigit()) continue;
        for (ahead = line; ahead.atDigit();) ahead.advance();
        const bool isOnlyWord = letter == paulis.data() && ahead.atEnd();
        hasIndexedWord = hasIndexedWord || (!ahead.atLetter() && !isOnlyWord);
    }
}

}  // namespace quest::paulis
