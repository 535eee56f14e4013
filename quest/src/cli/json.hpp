/** @file
 * The commands gather their results as JSON, and print that or have the library lay it out as a table.
 */
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "quest/include/front_end.h"

namespace quest::cli {

using Json = nlohmann::ordered_json;

constexpr QuESTTableColumn column(const char* key, const char* heading, const char* format = nullptr,
                                  double scale = 1) {
    return {key, heading, format, scale};
}

/// Replaces invalid UTF-8, which a file's name may hold.
inline std::string textOf(const Json& value) { return value.dump(2, ' ', false, Json::error_handler_t::replace); }

inline std::string tableOf(const Json& records, std::span<const QuESTTableColumn> columns) {
    return formatQuESTTable(textOf(records).c_str(), columns.data(), static_cast<int>(columns.size()));
}

}  // namespace quest::cli
