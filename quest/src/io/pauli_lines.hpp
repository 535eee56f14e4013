/** @file
 * A cursor over a Pauli sum's text, usually one line of it, which knows its separators and coefficients.
 */
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/operations/operation.hpp"
#include "core/operations/paulis.hpp"

namespace quest::paulis {

/// What is wrong with a text. `where` points into it.
struct TextError : std::runtime_error {
    TextError(const char* position, const std::string& cause) : std::runtime_error(cause), where(position) {}
    TextError(std::string_view part, const std::string& cause) : std::runtime_error(cause), where(part.data()) {}

    const char* where;
};

/// Every method that reads throws TextError.
class LineReader {
public:
    explicit LineReader(std::string_view line) : rest_(line) {}

    [[nodiscard]] bool atEnd() const { return rest_.empty(); }
    [[nodiscard]] char peek() const { return atEnd() ? '\0' : rest_.front(); }
    [[nodiscard]] bool atDigit() const { return peek() >= '0' && peek() <= '9'; }
    [[nodiscard]] bool atLetter() const { return !atDigit() && codeOf(peek()) >= 0; }
    [[nodiscard]] bool atBreak() const { return peek() == '\n' || peek() == '\r'; }
    [[nodiscard]] bool atSign() const { return LineReader(*this).takeSign().has_value(); }
    [[nodiscard]] const char* position() const { return rest_.data(); }

    void advance() { rest_.remove_prefix(1); }
    bool take(std::string_view text);
    bool takeAnyOf(std::string_view characters);
    void skipBlanks();
    std::optional<Real> takeUnsigned();

    /// 1 or -1, if there is a sign here.
    std::optional<Real> takeSign();

    /// Skips blanks, commas, semicolons and quotes, and says whether there were any.
    bool skipSeparators();

    /// The same for separators and `*`.
    bool skipFillers();

    /// Such as `-1.5e-3`, `2j`, `1 + 2i` or `(0.5+0j)`.
    Complex coefficient();

    /// The index of a qubit, which must start here.
    int qubit(int maxQubit);

    /// Throws a TextError that says what was expected, and what is here instead.
    [[noreturn]] void expected(std::string_view what) const;

private:
    std::optional<Real> takeImaginaryPart();

    std::string_view rest_;
};

}  // namespace quest::paulis
