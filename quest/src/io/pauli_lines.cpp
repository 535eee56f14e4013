#include "io/pauli_lines.hpp"

#include <fmt/format.h>

#include <charconv>

namespace quest::paulis {

namespace {

constexpr std::string_view minusSign = "\u2212";
constexpr std::string_view noBreakSpace = "\u00a0";
constexpr std::string_view imaginaryUnits = "ijIJ";

}  // namespace

bool LineReader::take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
}

bool LineReader::takeAnyOf(std::string_view characters) {
    if (characters.find(peek()) == std::string_view::npos) return false;
    advance();
    return true;
}

void LineReader::skipBlanks() {
    while (takeAnyOf(" \t") || take(noBreakSpace)) {
    }
}

bool LineReader::skipSeparators() {
    const char* start = position();
    skipBlanks();
    while (takeAnyOf(",;\"")) skipBlanks();
    return position() != start;
}

bool LineReader::skipFillers() {
    const char* start = position();
    skipSeparators();
    while (take("*")) skipSeparators();
    return position() != start;
}

std::optional<Real> LineReader::takeSign() {
    if (take("+")) return 1;
    if (take("-") || take(minusSign)) return -1;
    return std::nullopt;
}

std::optional<Real> LineReader::takeUnsigned() {
    const char* start = position();
    std::string number;
    const auto takeDigits = [&] {
        for (; atDigit(); advance()) number += peek();
    };

    takeDigits();
    if (LineReader ahead = *this; !number.empty() && ahead.take(",") && ahead.atDigit())
        throw TextError{
            position(),
            "a comma between digits could be a decimal comma or a separator. Write a decimal point, or put a "
            "space after the separator"};
    if (take(".")) number += '.';
    takeDigits();
    if (number.empty() || number == ".") return std::nullopt;

    // Fortran writes D for E.
    if (takeAnyOf("eEdD")) {
        number += takeSign() == Real{-1} ? "e-" : "e";
        if (!atDigit()) expected("the digits of an exponent");
        takeDigits();
    }
    NativeReal value = 0;
    if (std::from_chars(number.data(), number.data() + number.size(), value).ec != std::errc())
        throw TextError{start, fmt::format("the number {:.40} is too large or too small for a qreal", number)};
    return value;
}

std::optional<Real> LineReader::takeImaginaryPart() {
    LineReader ahead = *this;
    ahead.skipBlanks();
    const auto sign = ahead.takeSign();
    if (!sign) return std::nullopt;
    ahead.skipBlanks();
    const auto magnitude = ahead.takeUnsigned();
    if (!magnitude || !ahead.takeAnyOf(imaginaryUnits)) return std::nullopt;
    *this = ahead;
    return *sign * *magnitude;
}

Complex LineReader::coefficient() {
    const auto takeSignAndBlanks = [&] {
        skipBlanks();
        const Real sign = takeSign().value_or(1);
        skipBlanks();
        return sign;
    };
    const Real outerSign = takeSignAndBlanks();
    const char* start = position();
    const bool isBracketed = take("(");

    // Without brackets, the sign belongs to the first part alone.
    const Real innerSign = isBracketed ? takeSignAndBlanks() : outerSign;
    const LineReader atNumber = *this;
    const auto magnitude = takeUnsigned();
    if (!magnitude) atNumber.expected("a coefficient, such as 0.5 or 1-2i (begin a title or a comment with #)");
    const Real first = innerSign * *magnitude;
    const Complex value =
        takeAnyOf(imaginaryUnits) ? Complex(0, first) : Complex(first, takeImaginaryPart().value_or(0));
    if (!isBracketed) return value;

    skipBlanks();
    if (!take(")")) expected("the ')' that ends the coefficient");
    const std::string_view written(start, position());
    // Older releases of PennyLane print (0.5) [X0].
    LineReader ahead = *this;
    ahead.skipBlanks();
    if (innerSign > 0 && ahead.peek() != '[' && written.find_first_of(imaginaryUnits) == std::string_view::npos)
        throw TextError{start, "a spreadsheet brackets a real number to make it negative. Write it without brackets"};
    return outerSign * value;
}

int LineReader::qubit(int maxQubit) {
    const char* start = position();
    if (!atDigit()) throw TextError{start, "expected a qubit's index after its Pauli, as in X0"};
    Index index = 0;
    for (; atDigit(); advance()) {
        index = 10 * index + (peek() - '0');
        if (index > maxQubit) throw TextError{start, fmt::format("a qubit's index is at most {}", maxQubit)};
    }
    return static_cast<int>(index);
}

void LineReader::expected(std::string_view what) const {
    const bool isPrintable = peek() >= ' ' && peek() <= '~';
    const std::string found = atEnd() || atBreak() ? "the end of the line"
                              : isPrintable ? fmt::format("'{}'", peek())
                                            : fmt::format("the byte 0x{:02X}", static_cast<unsigned char>(peek()));
    throw TextError{position(), fmt::format("expected {}, but found {}", what, found)};
}

}  // namespace quest::paulis
