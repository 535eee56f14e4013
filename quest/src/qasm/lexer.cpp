#include "qasm/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace quest::circuit {

namespace {

constexpr std::string_view unicodeMinus = "\u2212";

/// Spaces that arrive with text pasted from pages and documents.
constexpr auto unicodeBlanks = std::to_array<std::string_view>({"\u00a0", "\u2009", "\u200b", "\u202f", "\ufeff"});

/// The symbols of several characters, longest first so that the first match is the right one.
constexpr auto longSymbols =
    std::to_array<std::string_view>({"**=", "<<=", ">>=", "->", "==", "!=", "<=", ">=", "<<", ">>", "&&",
                                     "||",  "++",  "**",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="});

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool isAscii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// The length of the UTF-8 character that starts `text`, or 0 if it is malformed.
std::size_t characterLength(std::string_view text) {
    const auto length = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text[0])));
    if (length < 2 || length > 4 || length > text.size()) return 0;
    const auto continues = [](char c) { return std::countl_one(static_cast<unsigned char>(c)) == 1; };
    return std::ranges::all_of(text.substr(1, length - 1), continues) ? length : 0;
}

/// Outside ASCII, all but the blocks of punctuation and symbols count as letters. UTF-8 sorts as its code points do.
bool isUnicodeLetter(std::string_view character) {
    const auto within = [&](std::string_view low, std::string_view high) {
        return character >= low && character <= high;
    };
    if (character == "µ" || within("\u2070", "\u218f")) return true;
    return !(character < "\u00c0" || character == "×" || character == "÷" || within("\u2000", "\u3003") ||
             within("\ufe00", "\uff20"));
}

}  // namespace

void Lexer::fail(std::size_t position, std::string_view cause) const {
    sources_->fail(base_ + static_cast<Location>(position), cause);
}

std::string_view Lexer::takeLine() {
    const std::size_t start = position_;
    while (position_ < text_.size() && text_[position_] != '\n' && text_[position_] != '\r') position_++;
    return text_.substr(start, position_ - start);
}

std::int64_t Lexer::takeIndex(Token& name, std::int64_t size) {
    if (at(position_) != '[' || !isDigit(at(position_ + 1))) return -1;
    std::size_t end = position_ + 1;
    std::int64_t index = 0;
    for (; isDigit(at(end)) && index < size; end++) index = (10 * index) + (at(end) - '0');
    if (at(end) != ']' || index >= size) return -1;
    name.text = {name.text.data(), name.text.size() + (end + 1 - position_)};
    position_ = end + 1;
    return index;
}

void Lexer::skipBlanks() {
    while (true) {
        const char c = at(position_);
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            position_++;
        } else if (c == '/' && at(position_ + 1) == '/') {
            takeLine();
        } else if (c == '/' && at(position_ + 1) == '*') {
            const std::size_t end = text_.find("*/", position_ + 2);
            if (end == std::string_view::npos) fail(position_, "this comment is never closed with '*/'");
            position_ = end + 2;
        } else {
            if (isAscii(c)) return;
            const auto* const blank = std::ranges::find_if(unicodeBlanks, [&](auto text) { return startsWith(text); });
            if (blank == unicodeBlanks.end()) return;
            position_ += blank->size();
        }
    }
}

void Lexer::skipDigits() {
    while (isDigit(at(position_)) || (at(position_) == '_' && isDigit(at(position_ + 1)))) position_++;
}

Token::Kind Lexer::scanNumber() {
    if (at(position_) == '0' && std::string_view("xXbBoO").find(at(position_ + 1)) != std::string_view::npos) {
        while (isLetter(at(position_)) || isDigit(at(position_))) position_++;
        return Token::Kind::integer;
    }
    skipDigits();
    const std::size_t endOfDigits = position_;
    if (at(position_) == '.') {
        position_++;
        skipDigits();
    }
    if (at(position_) == 'e' || at(position_) == 'E') {
        const std::size_t digits = position_ + (at(position_ + 1) == '+' || at(position_ + 1) == '-' ? 2 : 1);
        if (isDigit(at(digits))) {
            position_ = digits;
            skipDigits();
        }
    }
    return position_ == endOfDigits ? Token::Kind::integer : Token::Kind::real;
}

void Lexer::scanString() {
    const std::size_t start = position_++;
    for (; at(position_) != text_[start]; position_++)
        if (at(position_) == '\n' || at(position_) == '\r' || at(position_) == '\0')
            fail(start, "this string is not closed on its line");
    position_++;
}

bool Lexer::scanIdentifier() {
    const std::size_t start = position_;
    while (true) {
        const char c = at(position_);
        if (isLetter(c) || isDigit(c)) {
            position_++;
            continue;
        }
        const std::size_t length = isAscii(c) ? 0 : characterLength(text_.substr(position_));
        if (length == 0 || !isUnicodeLetter(text_.substr(position_, length))) return position_ > start;
        position_ += length;
    }
}

void Lexer::scanSymbol() {
    const char c = at(position_);
    if (std::string_view("[],;(){}:@~").find(c) != std::string_view::npos) {
        position_++;
    } else if (std::string_view("+-*/%<>=!&|^").find(c) != std::string_view::npos) {
        const auto* const symbol = std::ranges::find_if(longSymbols, [&](auto text) { return startsWith(text); });
        position_ += symbol == longSymbols.end() ? 1 : symbol->size();
    } else if (const std::size_t length = c >= ' ' && c <= '~' ? 1 : characterLength(text_.substr(position_))) {
        fail(position_, fmt::format("unexpected character '{}'", text_.substr(position_, length)));
    } else {
        fail(position_,
             fmt::format("unexpected byte 0x{:02x}; the file must be text in UTF-8", static_cast<unsigned char>(c)));
    }
}

Token Lexer::next() {
    skipBlanks();
    const std::size_t start = position_;
    const Location location = base_ + static_cast<Location>(start);
    const char c = at(start);
    Token::Kind kind = Token::Kind::identifier;
    if (start == text_.size()) return {Token::Kind::end, {}, location};
    if (isDigit(c) || (c == '.' && isDigit(at(start + 1)))) {
        kind = scanNumber();
    } else if (c == '"' || c == '\'') {
        scanString();
        kind = Token::Kind::string;
    } else if (c == '$' && isDigit(at(start + 1))) {
        position_++;
        skipDigits();
        kind = Token::Kind::physicalQubit;
    } else if (c == '#' && (startsWith("#pragma") || startsWith("#dim"))) {
        position_++;
        scanIdentifier();
    } else if (!isAscii(c) && startsWith(unicodeMinus)) {
        position_ += unicodeMinus.size();
        return {Token::Kind::symbol, "-", location};
    } else if (!scanIdentifier()) {
        scanSymbol();
        kind = Token::Kind::symbol;
    }
    return {kind, text_.substr(start, position_ - start), location};
}

}  // namespace quest::circuit
