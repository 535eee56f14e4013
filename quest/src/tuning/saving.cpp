#include "tuning/saving.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <vector>

#include "core/base/checks.hpp"
#include "io/atomic_file.hpp"
#include "io/input_file.hpp"
#include "io/writers_lock.hpp"

namespace quest::tuning {

namespace {

struct EntryPlace {
    std::size_t start = 0;
    std::size_t end = 0;
    std::vector<std::string> comments{};
};

struct Outline {
    std::vector<EntryPlace> entries;
    std::size_t closingBracket = 0;
};

/// The end of the string, comment or single character at `start`.
std::size_t endOfToken(std::string_view text, std::size_t start) {
    if (text.substr(start, 2) == "//") return std::min(text.find_first_of("\r\n", start), text.size());
    if (text.substr(start, 2) == "/*") return text.find("*/", start + 2) + 2;
    std::size_t last = start;
    if (text[start] == '"')
        for (last++; text[last] != '"';) last += text[last] == '\\' ? 2 : 1;
    return last + 1;
}

/// The text must be a valid tuning profile, whose entries are the objects in the outermost object's last array.
Outline outlineOf(std::string_view text) {
    constexpr int listDepth = 2;
    Outline outline;
    bool isInList = false;
    int depth = 0;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
        end = endOfToken(text, start);
        const char first = text[start];
        if (first == '{' || first == '[') {
            if (isInList && depth == listDepth) outline.entries.push_back({start});
            if (++depth != listDepth || first != '[') continue;
            isInList = true;
            outline.entries.clear();
        } else if (first == '}' || first == ']') {
            if (--depth == 0) break;
            if (isInList && depth == listDepth) outline.entries.back().end = end;
            if (!isInList || depth >= listDepth) continue;
            isInList = false;
            outline.closingBracket = start;
        } else if (first == '/' && isInList && depth > listDepth) {
            outline.entries.back().comments.emplace_back(text.substr(start, end - start));
        }
    }
    return outline;
}

/// A file that is absent or empty counts as a tuning profile with no entries.
std::string textIn(const std::string& path) {
    const bool isAbsent = access(path.c_str(), F_OK) != 0 && errno == ENOENT;
    const std::string text = isAbsent ? "" : files::readAll(path, maxProfileBytes);
    return text.empty() ? textOf(std::span<const Entry>()) : text;
}

}  // namespace

std::string withEntry(std::string text, const Entry& added, const std::string& name) {
    const std::vector<Entry> entries = parseProfile(text, name);
    const Outline outline = outlineOf(text);
    const std::string lineBreak = text.find("\r\n") == std::string::npos ? "\n" : "\r\n";
    const std::string newLine = lineBreak + "    ";
    std::string written;
    for (const char character : textOf(added)) written += character == '\n' ? newLine : std::string(1, character);

    for (std::size_t k = entries.size(); k-- > 0;) {
        if (!haveSameKey(entries[k], added)) continue;
        const auto& [start, end, comments] = outline.entries[k];
        std::string kept;
        for (const std::string& comment : comments) kept += comment + newLine;
        return text.replace(start, end - start, kept + written);
    }

    // The comma goes straight after the last entry, and the new entry after any comments that follow that one.
    const std::size_t end = text.find_last_not_of(" \t\r\n", outline.closingBracket - 1) + 1;
    text.replace(end, outline.closingBracket - end, newLine + written + lineBreak + "  ");
    if (!entries.empty()) text.insert(outline.entries.back().end, ",");
    return text;
}

bool holdsProfile(const std::string& path) {
    std::error_code isNoFile;
    return std::filesystem::file_size(path, isNoFile) <= maxProfileBytes && access(path.c_str(), R_OK) == 0 &&
           claimsToBeProfile(files::readAll(path, maxProfileBytes));
}

void checkCanSave(const std::string& path) {
    const std::string destination = files::AtomicFile(path).destination();
    const files::WritersLock lock(destination);
    parseProfile(textIn(path), path);
}

void save(const std::string& path, std::span<const Entry> additions) {
    files::AtomicFile file(path);
    const files::WritersLock lock(file.destination());
    std::string text = textIn(path);
    for (const Entry& added : additions) text = withEntry(std::move(text), added, path);
    checkAlways(text.size() <= maxProfileBytes, "The tuning profile '{}' is full. Name another file.", path);
    file.write(text.data(), text.size());
    file.commit();
}

}  // namespace quest::tuning
