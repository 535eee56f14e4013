#include "cli/values_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "cli/arguments.hpp"

namespace quest::cli {

namespace {

using Cells = std::vector<std::string_view>;

constexpr std::size_t none = std::string_view::npos;

/// Neither a name nor a number has a quote or a space in it, so those at the ends are a spreadsheet's.
std::string_view trimmed(std::string_view text) {
    for (std::size_t size = 0; size != text.size();) {
        size = text.size();
        for (const std::string_view padding : {" ", "\t", "\"", "\u00a0"}) {
            if (text.starts_with(padding)) text.remove_prefix(padding.size());
            if (text.ends_with(padding)) text.remove_suffix(padding.size());
        }
    }
    return text;
}

/// Within quotes, a separator or a line break belongs to its cell. A quote opens them only at a cell's start, as in RFC
/// 4180.
std::size_t findUnquoted(std::string_view text, std::string_view wanted) {
    for (std::size_t k = 0; k < text.size(); k++) {
        if (wanted.find(text[k]) != none) return k;
        const bool opens = text[k] == '"' && (k == 0 || std::string_view(",;\t\"").find(text[k - 1]) != none);
        if (const std::size_t closing = opens ? text.find('"', k + 1) : none; closing != none) k = closing;
    }
    return text.size();
}

/// Leaves out the empty cells at the row's end.
void split(std::string_view line, char separator, Cells& cells) {
    cells.clear();
    while (!line.empty()) {
        const std::size_t end = findUnquoted(line, {&separator, 1});
        cells.push_back(trimmed(line.substr(0, end)));
        line.remove_prefix(std::min(end + 1, line.size()));
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

bool differOnlyInCase(std::string_view first, std::string_view second) {
    return std::ranges::equal(first, second,
                              [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
}

class TableReader {
public:
    TableReader(const std::string& path, std::span<const std::string> variables) : path_(path), variables_(variables) {
        for (std::size_t k = 0; k < variables.size(); k++) positions_.emplace(variables[k], k);
    }

    ValuesTable read(std::string_view text) && {
        if (text.find('\0') != none) throw BadInput(path_ + " is not UTF-8 text. Save it as CSV in UTF-8.");
        if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
        while (!text.empty()) {
            const std::string_view line = text.substr(0, findUnquoted(text, "\r\n"));
            text.remove_prefix(line.size());
            text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
            row_++;
            if (line.find_first_not_of(" \t,;\"") == none) continue;
            if (columns_.empty())
                readHeadings(line);
            else
                readSet(line);
        }
        if (table_.rows.empty())
            throw BadInput(path_ + " has no values. It needs a row of the variables' names, and a row for each set.");
        return std::move(table_);
    }

private:
    [[noreturn]] void fail(const std::string& cause) const {
        throw BadInput(fmt::format("{}:{}: error: {}", path_, row_, cause));
    }

    void readHeadings(std::string_view line) {
        if (const std::size_t first = findUnquoted(line, ",;"); first < line.size())
            separator_ = line[first];
        else if (line.find('\t') != none)
            separator_ = '\t';
        if (trimmed(line).starts_with("sep=")) return;  // Excel's note of the separator.
        split(line, separator_, cells_);
        std::vector<bool> isNamed(variables_.size());
        for (const std::string_view heading : cells_) {
            columns_.push_back(variableNamed(heading));
            if (columns_.back() == none) {
                table_.unusedHeadings.emplace_back(heading);
                continue;
            }
            if (isNamed[columns_.back()]) fail(fmt::format("two columns are named '{}'; remove one", heading));
            isNamed[columns_.back()] = true;
        }
        for (std::size_t k = 0; k < variables_.size(); k++)
            if (!isNamed[k])
                fail(fmt::format("no column is named '{}'; the first row must name every variable", variables_[k]));
    }

    [[nodiscard]] std::size_t variableNamed(std::string_view heading) const {
        if (const auto found = positions_.find(heading); found != positions_.end()) return found->second;
        const auto matches = [&](std::string_view name) { return differOnlyInCase(name, heading); };
        if (std::ranges::count_if(variables_, matches) == 1)
            return std::ranges::find_if(variables_, matches) - variables_.begin();
        return none;
    }

    void readSet(std::string_view line) {
        split(line, separator_, cells_);
        cells_.resize(std::max(cells_.size(), columns_.size()));
        table_.rows.push_back(row_);
        table_.values.resize(table_.values.size() + variables_.size());
        const std::span set = std::span(table_.values).last(variables_.size());
        for (std::size_t k = 0; k < cells_.size(); k++)
            if (k < columns_.size() && columns_[k] != none)
                set[columns_[k]] = numberIn(k);
            else if (k >= columns_.size() && !cells_[k].empty())
                fail(
                    fmt::format("row {}, column {} holds '{}', but has no heading; remove it, or write a decimal "
                                "comma as a point",
                                row_, k + 1, cells_[k]));
    }

    [[nodiscard]] double numberIn(std::size_t column) const {
        std::string text(cells_[column]);
        if (text.starts_with("\u2212")) text.replace(0, 3, "-");
        if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
        // Spreadsheets separate with semicolons where the comma is the decimal mark.
        if (separator_ == ';') std::ranges::replace(text, ',', '.');
        double value = NAN;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
            fail(fmt::format("row {}, column {} ('{}') holds '{}'; write a finite number such as -0.25", row_,
                             column + 1, variables_[columns_[column]], cells_[column]));
        return value;
    }

    const std::string& path_;
    std::span<const std::string> variables_;
    std::unordered_map<std::string_view, std::size_t> positions_;
    std::vector<std::size_t> columns_;  ///< Each column's variable, or `none` if it names none.
    char separator_ = ',';
    std::size_t row_ = 0;
    Cells cells_;
    ValuesTable table_;
};

}  // namespace

ValuesTable parseValuesTable(std::string_view text, const std::string& path, std::span<const std::string> variables) {
    return TableReader(path, variables).read(text);
}

}  // namespace quest::cli
