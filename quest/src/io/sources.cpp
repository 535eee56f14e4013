#include "io/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/base/fingerprint.hpp"

namespace quest::files {

namespace {

bool startsCharacter(char byte) { return std::countl_one(static_cast<unsigned char>(byte)) != 1; }

/// Replaces control characters, so that a file's bytes cannot send commands to the terminal.
std::string printable(std::string_view text) {
    std::string result(text);
    std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
    return result;
}

/// The line with a caret under `offset`. Of a long line, only the part around the caret.
std::string excerpt(std::string_view line, std::size_t offset) {
    constexpr std::size_t reach = 70;
    std::size_t start = offset > reach ? offset - reach : 0;
    std::size_t end = std::min(line.size(), offset + reach);
    while (start > 0 && start < offset && !startsCharacter(line[start])) start++;
    while (end > offset && end < line.size() && !startsCharacter(line[end])) end--;
    const std::string before = (start > 0 ? "..." : "") + printable(line.substr(start, offset - start));
    return fmt::format("    {}{}{}\n    {}^", before, printable(line.substr(offset, end - offset)),
                       end < line.size() ? "..." : "",
                       std::string(std::ranges::count_if(before, startsCharacter), ' '));
}

std::size_t startOfLine(std::string_view text, std::size_t offset) {
    return text.substr(0, offset).find_last_of("\r\n") + 1;
}

/// `NAME:LINE:COLUMN` of the byte at `offset`.
std::string locate(std::string_view name, std::string_view text, std::size_t offset) {
    const std::size_t start = startOfLine(text, offset);
    std::size_t line = 1;
    for (std::size_t k = 0; k < start; k++)
        if (text[k] == '\r' || (text[k] == '\n' && (k == 0 || text[k - 1] != '\r'))) line++;
    const auto column = 1 + std::ranges::count_if(text.substr(start, offset - start), startsCharacter);
    return fmt::format("{}:{}:{}", printable(name), line, column);
}

}  // namespace

std::string_view withoutByteOrderMark(std::string_view text) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::string describeFault(std::string_view name, std::string_view text, std::size_t offset, std::string_view cause) {
    const std::size_t start = startOfLine(text, offset);
    const std::string_view line = text.substr(0, text.find_first_of("\r\n", offset)).substr(start);
    return fmt::format("{}: error: {}\n{}", locate(name, text, offset), printable(cause),
                       excerpt(line, offset - start));
}

}  // namespace quest::files

namespace quest {

namespace {

std::string prefixFor(Location instruction) {
    return instruction == noInstruction ? "" : fmt::format("Instruction {}: ", instruction);
}

}  // namespace

SourceError::SourceError(Location instruction, std::string_view cause, Fault fault)
    : CircuitError(fault, prefixFor(instruction).append(cause)), instruction_(instruction) {}

std::string_view SourceError::cause() const { return std::string_view(what()).substr(prefixFor(instruction_).size()); }

const SourceFile& Sources::add(std::string name, std::string text, std::int64_t maxBytes,
                               std::optional<Location> includedAt) {
    if (size_ + std::ssize(text) > maxBytes)
        throw InputError(fmt::format("with '{}', the text is longer than the limit of {} bytes", name, maxBytes));
    text.erase(0, text.size() - files::withoutByteOrderMark(text).size());
    const SourceFile& file = *files_.emplace_back(std::make_shared<const SourceFile>(
        SourceFile{std::move(name), std::move(text), static_cast<Location>(size_), includedAt}));
    size_ += std::ssize(file.text) + 1;  // The end of a file has a location too.
    if (file.text.starts_with("\xff\xfe") || file.text.starts_with("\xfe\xff"))
        fail(file.base, "this file is in UTF-16; save it as UTF-8");
    return file;
}

const SourceFile& Sources::fileAt(Location location) const {
    return **std::prev(std::ranges::upper_bound(files_, location, {}, &SourceFile::base));
}

std::uint64_t Sources::fingerprint() const {
    Fingerprint print;
    for (const auto& file : files_) print.add(file->text);
    return print.value();
}

void Sources::fail(Location location, std::string_view cause, Fault fault) const {
    if (!hasText()) throw SourceError(location, cause, fault);
    const SourceFile* file = &fileAt(location);
    std::string message = files::describeFault(file->name, file->text, location - file->base, cause);
    while (const std::optional<Location> include = file->includedAt) {
        file = &fileAt(*include);
        message.append("\n")
            .append(files::locate(file->name, file->text, *include - file->base))
            .append(": note: included from here");
    }
    throw SourceError(message, fault);
}

void Sources::failAt(std::string_view place, std::string_view cause) const {
    throw SourceError(files::printable(
        fmt::format("{}{}{}: error: {}", files_.front()->name, place.empty() ? "" : ":", place, cause)));
}

}  // namespace quest
