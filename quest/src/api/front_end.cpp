#include "quest/include/front_end.h"

#include <fmt/format.h>

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "io/links.hpp"
#include "io/tables.hpp"

using namespace quest;
using namespace quest::api;
using formats::Json;

namespace {

const char* keptForThread(std::string text) {
    thread_local std::string kept;
    return (kept = std::move(text)).c_str();
}

template <typename Format>
const char* formatted(const char* text, const Format& format) {
    const auto isFlat = [](const Json& record) {
        return record.is_object() && !record.empty() && std::ranges::all_of(record, &Json::is_primitive);
    };
    try {
        const Json records = Json::parse(nonNull(text, "records"));
        checkAlways(records.is_array() && std::ranges::all_of(records, isFlat),
                    "The records must be a JSON array of objects that hold only text, numbers and nulls.");
        return keptForThread(format(records));
    } catch (const Json::exception& error) {
        refuse("The records cannot be used: {}.", error.what());
    } catch (const fmt::format_error& error) {
        refuse("A column's format cannot be used: {}. Give one such as \"{{:.3f}}\".", error.what());
    }
}

}  // namespace

const char* formatQuESTTable(const char* records, const QuESTTableColumn* columns, int numColumns) {
    return call(__func__, [&] {
        checkAlways(numColumns >= 1, "The number of columns is {}. Give at least 1.", numColumns);
        std::vector<formats::Column> checked;
        for (const auto& [key, heading, format, scale] : std::span(nonNull(columns, "columns"), numColumns))
            checked.push_back({nonNull(key, "key"), nonNull(heading, "heading"), format, scale});
        return formatted(records, [&](const Json& parsed) { return formats::tableOf(parsed, checked); });
    });
}

const char* formatQuESTCsv(const char* records) {
    return call(__func__, [&] { return formatted(records, formats::csvOf); });
}

const char* getQuESTOutputPath(const char* fn) {
    return call(__func__, [&] { return keptForThread(files::followLinks(nonNull(fn, "fn")).string()); });
}
