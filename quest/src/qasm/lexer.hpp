/** @file
 * Splits OpenQASM text into tokens, on demand. Keywords are identifiers here, since they differ between versions.
 */
#pragma once

#include <string_view>

#include "io/sources.hpp"

namespace quest::circuit {

struct Token {
    enum class Kind : std::uint8_t { end, identifier, integer, real, string, physicalQubit, symbol };

    Kind kind = Kind::end;
    std::string_view text;  ///< For a string, this includes the quotes.
    Location location = 0;

    [[nodiscard]] bool is(std::string_view spelling) const { return text == spelling; }
};

class Lexer {
public:
    Lexer(const Sources& sources, const SourceFile& file) : sources_(&sources), text_(file.text), base_(file.base) {}

    Token next();

    /// Takes the text up to the end of the line, for pragmas and annotations.
    std::string_view takeLine();

    /// A fast path for operands such as q[12], which make up most of a long file. If the last token, `name`, is
    /// directly followed by a literal index below `size`, this joins the index to the token and returns it. Otherwise
    /// it returns -1.
    std::int64_t takeIndex(Token& name, std::int64_t size);

private:
    [[nodiscard]] char at(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
    [[nodiscard]] bool startsWith(std::string_view prefix) const { return text_.substr(position_).starts_with(prefix); }
    [[noreturn]] void fail(std::size_t position, std::string_view cause) const;

    void skipBlanks();
    void skipDigits();
    Token::Kind scanNumber();
    void scanString();
    bool scanIdentifier();
    void scanSymbol();

    const Sources* sources_;
    std::string_view text_;
    Location base_;
    std::size_t position_ = 0;
};

}  // namespace quest::circuit
