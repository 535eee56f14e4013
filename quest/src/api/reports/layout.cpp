#include "api/reports/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace quest::reports {

namespace {

constexpr std::size_t indent = 4;
constexpr std::size_t gap = 2;
constexpr Index elided = -1;

/// Counts UTF-8 characters, and not bytes.
std::size_t widthOf(const std::string& text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string aligned(const std::vector<Cells>& rows) {
    std::vector<std::size_t> widths;
    for (const Cells& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t k = 0; k < row.size(); k++) widths[k] = std::max(widths[k], widthOf(row[k]));
    }
    std::string text;
    for (const Cells& row : rows) {
        for (std::size_t k = 0; k < row.size(); k++)
            text.append(k == 0 ? indent : widths[k - 1] - widthOf(row[k - 1]) + gap, ' ').append(row[k]);
        text += '\n';
    }
    return text;
}

/// The indices below `count` that a report shows, in order. `elided` stands for any that are left out.
std::vector<Index> shownIndices(Index count, Index limit) {
    const bool fits = limit <= 0 || count <= limit;
    std::vector<Index> indices;
    indices.reserve(fits ? count : limit + 1);
    for (Index k = 0; k < (fits ? count : (limit + 1) / 2); k++) indices.push_back(k);
    if (fits) return indices;
    indices.push_back(elided);
    for (Index k = count - limit / 2; k < count; k++) indices.push_back(k);
    return indices;
}

}  // namespace

std::string table(const Style& style, Index numRows, const std::function<Cells(Index)>& row) {
    std::vector<Cells> rows;
    for (const Index k : shownIndices(numRows, style.maxRows)) rows.push_back(k == elided ? Cells{"⋮"} : row(k));
    return aligned(rows);
}

std::string grid(const Style& style, Index size, const std::function<Complex(Index, Index)>& element) {
    const std::vector<Index> columns = shownIndices(size, style.maxColumns);
    std::vector<Cells> rows;
    for (const Index row : shownIndices(size, style.maxRows)) {
        Cells& cells = rows.emplace_back();
        for (const Index column : columns) {
            if (row == elided)
                cells.emplace_back(column == elided ? "⋱" : "⋮");
            else
                cells.push_back(column == elided ? "…" : style.complex(element(row, column)));
        }
    }
    return aligned(rows);
}

std::string diagonal(const Style& style, Index size, const std::function<Complex(Index)>& element) {
    // If the margin had no limit, the text would grow with the square of the size.
    constexpr std::size_t maxMargin = 512;
    std::string text;
    std::size_t margin = indent;
    for (const Index k : shownIndices(size, style.maxRows)) {
        text.append(margin, ' ').append(k == elided ? "⋱" : style.complex(element(k))).append("\n");
        margin = std::min(margin + gap, maxMargin);
    }
    return text;
}

std::string section(std::string_view title, const Fields& fields) {
    constexpr std::size_t minDots = 5;
    std::size_t width = 0;
    for (const auto& field : fields) width = std::max(width, field.first.size() + minDots);
    std::string text = fmt::format("  [{}]\n", title);
    for (const auto& [key, value] : fields) text += fmt::format("    {:.<{}}{}\n", key, width, value);
    return text;
}

std::string counted(Index count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace quest::reports
