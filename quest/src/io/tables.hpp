/** @file
 * Writes a JSON array of flat objects as a table, as CSV or as JSON, so that users' text stays text in each.
 */
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

namespace quest::formats {

using Json = nlohmann::ordered_json;

/// Users' text need not be valid UTF-8. An indent of -1 gives one line.
inline std::string textOf(const Json& value, int indent = 2) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Whole numbers are written without a fraction.
inline Json numberOf(double value) {
    return std::abs(value) < 0x1p63 && value == std::trunc(value) ? Json(static_cast<std::int64_t>(value))
                                                                  : Json(value);
}

struct Column {
    const char* key;
    const char* heading;
    const char* format = nullptr;  ///< For a number, after scaling. Null for text.
    double scale = 1;
};

/// The headings, and then each record. Control characters, which would act on a terminal, are replaced.
inline std::vector<std::vector<std::string>> cellsOf(const Json& records, std::span<const Column> columns) {
    std::vector<std::vector<std::string>> rows(records.size() + 1);
    for (const Column& column : columns) {
        rows[0].emplace_back(column.heading);
        for (std::size_t k = 0; k < records.size(); k++) {
            const Json& value = records[k].at(column.key);
            std::string cell = value.is_string() ? value.get<std::string>() : "-";
            if (value.is_number())
                cell = fmt::format(fmt::runtime(column.format != nullptr ? column.format : "{}"),
                                   value.get<double>() * column.scale);
            std::ranges::replace_if(cell, [](unsigned char code) { return code < ' ' || code == 0x7F; }, '?');
            rows[k + 1].push_back(std::move(cell));
        }
    }
    return rows;
}

inline std::string tableOf(const Json& records, std::span<const Column> columns) {
    // One long name should not push every row's numbers off the screen.
    constexpr std::size_t maxPaddedWidth = 48;
    const auto rows = cellsOf(records, columns);
    std::vector<std::size_t> widths(columns.size());
    for (const auto& row : rows)
        for (std::size_t k = 0; k < row.size(); k++) widths[k] = std::clamp(row[k].size(), widths[k], maxPaddedWidth);
    std::string text;
    for (const auto& row : rows) {
        for (std::size_t k = 0; k < row.size(); k++)
            text +=
                fmt::format(fmt::runtime(columns[k].format != nullptr ? "{:>{}}  " : "{:<{}}  "), row[k], widths[k]);
        text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return text;
}

/// Text is always quoted, and gains an apostrophe where a spreadsheet would take it for a formula.
inline std::string csvCellOf(const Json& value) {
    if (!value.is_string()) return value.is_null() ? "" : value.dump();
    const auto& text = value.get_ref<const std::string&>();
    const std::size_t special = text.find_first_of("=+-@\t\r");
    std::string cell = special != std::string::npos && special == text.find_first_not_of(' ') ? "\"'" : "\"";
    for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

/// The first record's keys are the columns. Throws Json::exception if there is no record, or if one lacks a key.
inline std::string csvOf(const Json& records) {
    std::string text;
    for (const auto& field : records.at(0).items()) text += field.key() + ',';
    for (const Json& record : records) {
        text.back() = '\n';
        for (const auto& field : records[0].items()) text += csvCellOf(record.at(field.key())) + ',';
    }
    text.back() = '\n';
    return text;
}

}  // namespace quest::formats
