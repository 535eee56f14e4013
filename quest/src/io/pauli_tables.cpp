#include "io/pauli_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "io/pauli_lines.hpp"

namespace quest::paulis {

namespace {

using enum Column;

constexpr std::string_view delimiters = ",;\t";

bool containsAny(std::string_view text, std::string_view characters) {
    return text.find_first_of(characters) != std::string_view::npos;
}

bool atNumber(const LineReader& line) {
    return line.atDigit() || line.atSign() || line.peek() == '.' || line.peek() == '(';
}

/// A label's digits touch a letter, since one that stands apart begins a number.
void readLabel(LineReader& line, WrittenTerm& term) {
    term.isBracketed = line.take("[");
    line.skipBlanks();
    const char* const first = line.position();
    const char* end = first;
    for (LineReader ahead = line; ahead.atLetter(); ahead.skipFillers()) {
        while (ahead.atLetter() || ahead.atDigit()) ahead.advance();
        end = ahead.position();
        line = ahead;
    }
    term.paulis = {first, end};
    if (!term.isBracketed) return;
    line.skipBlanks();
    if (!line.take("]")) line.expected("a Pauli with its qubit, such as X0, or ']'");
}

/// The cells of a line, without their quotes and blanks. Blanks divide a line that has no delimiter.
std::vector<std::string_view> cellsOf(std::string_view line) {
    const bool isDelimited = containsAny(line, delimiters);
    std::vector<std::string_view> cells;
    for (std::size_t start = 0; start < line.size();) {
        const std::size_t end = std::min(line.find_first_of(isDelimited ? delimiters : " ", start), line.size());
        std::string_view cell = line.substr(start, end - start);
        cell.remove_prefix(std::min(cell.find_first_not_of(" \""), cell.size()));
        cell = cell.substr(0, cell.find_last_not_of(" \"") + 1);
        if (isDelimited || !cell.empty()) cells.push_back(cell);
        start = end + 1;
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
}

std::optional<Column> columnNamed(std::string_view heading) {
    std::string name(heading);
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const auto has = [&](std::initializer_list<std::string_view> stems) {
        return std::ranges::any_of(stems, [&](std::string_view stem) { return name.find(stem) != std::string::npos; });
    };
    if (name.empty() || name == "index" || name == "id" || name == "row") return rowNumber;
    if (name == "im" || name.ends_with("_im") || has({"imag"})) return imaginaryPart;
    if (name == "re" || has({"coef", "weight", "value", "amplitude", "real"})) return coefficient;
    if (name == "op" || has({"label", "pauli", "term", "string", "word", "operator", "observable"})) return label;
    return std::nullopt;
}

/// The columns that a heading row names, or none if the line is not one. So that a mistyped term is not dropped as a
/// heading, a cell must have a known name, and none may look like a number or a label.
std::vector<Column> columnsOfHeading(std::string_view line) {
    const std::vector<std::string_view> cells = cellsOf(line);
    const auto isData = [](std::string_view cell) {
        return !cell.empty() &&
               (atNumber(LineReader(cell)) || cell.find_first_not_of("IXYZ0123456789 ") == std::string_view::npos);
    };
    const auto isKnown = [](std::string_view cell) { return columnNamed(cell).value_or(rowNumber) != rowNumber; };
    if (cells.size() < 2 || std::ranges::any_of(cells, isData) || std::ranges::none_of(cells, isKnown)) return {};

    std::vector<Column> columns;
    for (const std::string_view& cell : cells) {
        std::optional<Column> column = columnNamed(cell);
        // Of two columns, one tells what the other is.
        if (!column && cells.size() == 2)
            column = columnNamed(cells[columns.empty() ? 1 : 0]) == label ? coefficient : label;
        if (!column || std::ranges::count(columns, *column) > 0)
            throw TextError{cell,
                            "this column is unknown or repeated. Head the columns 'label' and 'coefficient', "
                            "and any imaginary parts 'imag'"};
        columns.push_back(*column);
    }
    if (std::ranges::count(columns, label) == 0 || std::ranges::count(columns, coefficient) == 0)
        throw TextError{line, "a table needs the columns 'label' and 'coefficient'"};
    return columns;
}

/// How a line that may be a label and then a coefficient could also be read.
enum class Reading : std::uint8_t {
    terms,       ///< It is not such a row.
    row,         ///< `XZ, -1` or `Z0 0.5`.
    rowOrIndex,  ///< `Z 1`.
    rowOrSum,    ///< `Z0 -1`.
};

Reading readingOf(std::string_view text) try {
    LineReader line(text);
    line.skipSeparators();
    if (!line.atLetter() && line.peek() != '[') return Reading::terms;
    WrittenTerm term;
    readLabel(line, term);
    const char* const end = line.position();
    if (!line.skipSeparators() || !atNumber(line)) return Reading::terms;
    const std::string_view gap(end, line.position());
    if (containsAny(gap, ",;\"")) return Reading::row;

    const char* const start = line.position();
    LineReader ahead = line;
    const bool isSigned = ahead.takeSign().has_value();
    if (!atNumber(ahead)) return Reading::terms;
    line.coefficient();
    const std::string_view number(start, line.position());
    line.skipSeparators();
    if (!line.atEnd()) return Reading::terms;
    if (isSigned)
        return Spelling(term.paulis).hasUnnumberedLetter || containsAny(gap, "\t") ? Reading::row : Reading::rowOrSum;
    const bool mayBeIndex = !term.isBracketed && LineReader({end - 1, end}).atLetter() &&
                            number.find_first_not_of("0123456789") == std::string_view::npos &&
                            !Spelling(text.substr(0, start + 1 - text.data())).hasUnnumberedLetter;
    return mayBeIndex ? Reading::rowOrIndex : Reading::row;
} catch (const TextError&) {
    return Reading::terms;
}

/// One line that can only be a row makes a table of the lines that could be, up to the first that cannot.
bool hasLabelsFirst(std::span<const std::string_view> lines) {
    const std::string_view* doubtful = nullptr;
    for (const std::string_view& line : lines) {
        const Reading reading = readingOf(line);
        if (reading == Reading::terms || reading == Reading::row) return reading == Reading::row;
        if (reading == Reading::rowOrSum && doubtful == nullptr) doubtful = &line;
    }
    if (doubtful == nullptr || lines.size() == 1) return false;
    throw TextError{*doubtful,
                    "the number after these Paulis could be their coefficient or another term. Put a comma "
                    "before a coefficient, or a space after the sign of a term"};
}

/// OpenFermion begins a file with the operator's class.
bool isOpenFermionsTitle(std::string_view line) {
    const std::vector<std::string_view> cells = cellsOf(line);
    if (cells.size() != 1 || !cells[0].ends_with("Operator:")) return false;
    if (cells[0] == "QubitOperator:" || cells[0] == "IsingOperator:") return true;
    throw TextError{
        line, "this operator is not a sum of Paulis. Map it to qubits first, as with OpenFermion's jordan_wigner"};
}

}  // namespace

TableLayout findLayout(std::span<const std::string_view> lines) {
    if (lines.empty()) return {};
    if (isOpenFermionsTitle(lines[0])) return {true};
    if (std::vector<Column> columns = columnsOfHeading(lines[0]); !columns.empty()) return {true, std::move(columns)};
    return hasLabelsFirst(lines) ? TableLayout{false, {label, coefficient}} : TableLayout{};
}

WrittenTerm readRow(std::string_view row, std::span<const Column> columns) {
    LineReader line(row);
    line.skipSeparators();
    WrittenTerm term{.start = line.position(), .weight = 0, .paulis = {}, .hasCoefficient = true, .endsLine = true};
    for (const Column column : columns) {
        if (column == rowNumber) {
            if (!line.atDigit()) line.expected("the row's number");
            while (line.atDigit()) line.advance();
        } else if (column == label) {
            if (!line.atLetter() && line.peek() != '[') line.expected("a label, such as X0 Z3, or I for a constant");
            readLabel(line, term);
        } else {
            term.weight += line.coefficient() * (column == coefficient ? Complex(1) : Complex(0, 1));
        }
        if (!line.skipSeparators() && !line.atEnd()) line.expected("the end of the cell");
    }
    if (!line.atEnd()) line.expected("the end of the row");
    return term;
}

}  // namespace quest::paulis
