#include "core/paulis/parser.hpp"

#include <algorithm>

#include "core/files/input_file.hpp"
#include "core/files/positions.hpp"
#include "core/paulis/codes.hpp"
#include "core/paulis/line_reader.hpp"
#include "core/reports/output.hpp"
#include "core/validation/checks.hpp"

namespace quest::paulis {

namespace {

constexpr std::size_t maxFileBytes = std::size_t{4} << 30;

/// The result of reading a text in one form.
struct Reading {
    std::vector<PauliTerm> terms;
    std::optional<Fault> fault;
    int width = 0;                      ///< The Paulis in each dense line.
    std::size_t numLookingIndexed = 0;  ///< Dense lines such as `0.5 X0 X1`, in which digits follow every letter.
    const char* firstLookingIndexed = nullptr;
};

void readDenseLine(LineReader& line, Form form, Reading& reading) {
    PauliTerm term{{}, line.coefficient()};
    if (!line.skipSeparators() || line.atEnd()) line.expected("a space and then Paulis after the coefficient");

    const char* start = line.position();
    std::array<int, maxIndexBits> codes{};
    int width = 0;
    bool looksIndexed = !line.atDigit();
    for (; !line.atEnd(); line.skipSeparators()) {
        const int code = codeOf(line.peek());
        if (code < 0) line.expected("a Pauli: one of IXYZ, ixyz or 0123");
        if (width == maxIndexBits) throw Fault{line.position(), "a string has at most 64 Paulis"};
        codes[width++] = code;
        const bool isLetter = !line.atDigit();
        line.advance();
        looksIndexed = looksIndexed && (!isLetter || line.atDigit());
    }
    if (!reading.terms.empty() && width != reading.width)
        throw Fault{start, fmt::format("this term has {} Paulis, but the first has {}. Pad the shorter with I", width,
                                       reading.width)};

    for (int k = 0; k < width; k++) place(term.string, form == Form::reversed ? k : width - 1 - k, codes[k]);
    reading.terms.push_back(term);
    reading.width = width;
    if (looksIndexed && reading.numLookingIndexed++ == 0) reading.firstLookingIndexed = start;
}

int readQubit(LineReader& line) {
    const char* start = line.position();
    if (!line.atDigit()) line.expected("a qubit's index straight after its Pauli, as in X0");
    int qubit = 0;
    for (; line.atDigit(); line.advance()) {
        qubit = 10 * qubit + (line.peek() - '0');
        if (qubit >= maxIndexBits) throw Fault{start, "a qubit's index is at most 63"};
    }
    return qubit;
}

void skipIndexedSeparators(LineReader& line) {
    line.skipSeparators();
    if (line.take("*")) line.skipSeparators();
}

/// Reads `X0 Z3`, or a lone `I`, or nothing.
PauliMasks readIndexedString(LineReader& line) {
    PauliMasks string;
    for (Mask seen = 0; !line.atDigit() && codeOf(line.peek()) >= 0; skipIndexedSeparators(line)) {
        const char* start = line.position();
        const int code = codeOf(line.peek());
        line.advance();
        if (code == 0 && seen == 0 && !line.atDigit()) break;
        const int qubit = readQubit(line);
        if (hasBit(seen, qubit)) throw Fault{start, fmt::format("qubit {} appears twice in one term", qubit)};
        seen |= bit(qubit);
        place(string, qubit, code);
    }
    line.skipSeparators();
    return string;
}

void readIndexedLine(LineReader& line, Reading& reading) {
    while (!line.atEnd()) {
        const Complex weight = line.coefficient();
        skipIndexedSeparators(line);
        const bool isBracketed = line.take("[");
        line.skipSeparators();
        reading.terms.push_back({readIndexedString(line), weight});
        if (isBracketed && !line.take("]")) line.expected("a Pauli with its qubit, such as X0, or ']'");
        line.skipSeparators();
        if (!line.atEnd() && !line.atSign()) line.expected("a Pauli with its qubit, such as X0, or a sign");
        // A minus stays, to be read with the next coefficient.
        if (line.take("+")) line.skipSeparators();
    }
}

/// A failed formula's cell begins as a comment does, so its term would be dropped silently.
void checkNoSpreadsheetError(std::string_view line) {
    for (const std::string_view error : {"#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?"})
        if (line.starts_with(error))
            throw Fault{&line.front(),
                        fmt::format("expected a coefficient, but found the spreadsheet error {}", error)};
}

Reading read(std::string_view text, Form form) {
    Reading reading;
    try {
        while (!text.empty()) {
            const auto isBreak = [](char character) { return character == '\n' || character == '\r'; };
            const std::string_view whole(text.begin(), std::ranges::find_if(text, isBreak));
            text.remove_prefix(std::min(whole.size() + 1, text.size()));
            checkNoSpreadsheetError(whole);
            LineReader line(whole.substr(0, whole.find('#')));
            line.skipSeparators();
            if (line.atEnd()) continue;
            if (form == Form::indexed)
                readIndexedLine(line, reading);
            else
                readDenseLine(line, form, reading);
        }
    } catch (const Fault& fault) {
        reading.fault = fault;
    }
    return reading;
}

/// Of the two forms, the one that reads the text, or else the one that gets further.
Reading readEither(std::string_view text) {
    Reading dense = read(text, Form::dense);
    if (!dense.fault) {
        if (dense.numLookingIndexed != 0 && dense.numLookingIndexed == dense.terms.size())
            dense.fault =
                Fault{dense.firstLookingIndexed,
                      "the digits could be qubits' indices, or codes for I, X, Y and Z. For indices, bracket a "
                      "term, as in 0.5 [X0 X1]; for codes, write letters, as in 0.5 XIXX"};
        return dense;
    }
    Reading indexed = read(text, Form::indexed);
    return indexed.fault && indexed.fault->where <= dense.fault->where ? std::move(dense) : std::move(indexed);
}

}  // namespace

std::vector<PauliTerm> parse(std::string_view text, Form form, std::string_view name) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    constexpr std::string_view indexedReaders =
        "Read terms such as 0.5 X0 Z3 with createPauliStrSumFromIndexedFile or createInlineIndexedPauliStrSum.";
    insist(text.find('\0') == std::string_view::npos, "{}: this is UTF-16 or binary data. Save it as UTF-8 text.",
           name);
    if (text.starts_with(byteOrderMark)) text.remove_prefix(byteOrderMark.size());

    Reading reading = form == Form::either ? readEither(text) : read(text, form);
    if (reading.fault) {
        const bool isIndexed = form != Form::either && form != Form::indexed && !read(text, Form::indexed).fault;
        const std::string cause =
            fmt::format("{}.{}{}", reading.fault->what(), isIndexed ? " " : "", isIndexed ? indexedReaders : "");
        throw InputError(files::describeFault(name, text, reading.fault->where - text.data(), cause));
    }
    insist(!reading.terms.empty(), "{}: there are no terms. Write one a line, a coefficient and then Paulis.", name);
    if (reading.firstLookingIndexed != nullptr)
        reports::warn(fmt::format("{}: digits are read as codes for I, X, Y and Z, not as qubits' indices. {}",
                                  files::locate(name, text, reading.firstLookingIndexed - text.data()),
                                  indexedReaders));
    return std::move(reading.terms);
}

std::vector<PauliTerm> parseFile(const std::string& path, Form form) {
    return parse(files::readAll(path, maxFileBytes), form, path);
}

}  // namespace quest::paulis
