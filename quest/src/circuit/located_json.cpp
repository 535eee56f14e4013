#include "circuit/located_json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace quest::circuit {

namespace {

using Json = nlohmann::json;

/// The library reports no positions for values, so its input tells how far it has read.
struct WatchedIterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    const char* position;
    std::size_t* numRead;

    reference operator*() const { return *position; }
    WatchedIterator& operator++() {
        ++position;
        ++*numRead;
        return *this;
    }
    bool operator==(const WatchedIterator& other) const { return position == other.position; }
};

class TreeBuilder final : public nlohmann::json_sax<Json> {
public:
    TreeBuilder(const Sources& sources, const SourceFile& file) : sources_(sources), file_(file) {}

    JsonValue build() {
        const char* const text = file_.text.data();
        Json::sax_parse(WatchedIterator{text, &numRead_}, WatchedIterator{text + file_.text.size(), &numRead_}, this,
                        Json::input_format_t::json, true, true);
        return std::move(open_[0].items.at(0));
    }

    bool null() override { return add({}); }
    bool boolean(bool /*value*/) override { return add({}); }
    bool binary(Json::binary_t& /*value*/) override { return add({}); }
    bool number_integer(Json::number_integer_t value) override { return addNumber(static_cast<double>(value)); }
    bool number_unsigned(Json::number_unsigned_t value) override { return addNumber(static_cast<double>(value)); }
    bool number_float(double value, const std::string& /*text*/) override { return addNumber(value); }
    bool string(std::string& text) override { return add({.type = JsonValue::Type::string, .text = text}); }
    bool start_object(std::size_t /*size*/) override { return open(JsonValue::Type::object); }
    bool start_array(std::size_t /*size*/) override { return open(JsonValue::Type::array); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(std::string& text) override {
        key_ = text;
        keyLocation_ = takeToken();
        return true;
    }

    bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) override {
        constexpr std::size_t longestCause = 200;
        std::string_view cause = error.what();
        const std::size_t dash = cause.find(" - ");
        cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find(' ') + 1);
        const std::size_t offset = std::min(std::max<std::size_t>(position, 1) - 1, file_.text.size());
        sources_.fail(file_.base + static_cast<Location>(offset),
                      fmt::format("this is not valid JSON: {}", cause.substr(0, longestCause)));
    }

private:
    /// The start of the token that has just been read, which follows the last one's separators and comments.
    Location takeToken() {
        const std::string_view text = file_.text;
        std::size_t start = text.find_first_not_of(" \t\r\n,:]}", std::exchange(endOfLastToken_, numRead_));
        while (start + 1 < numRead_ && start < text.size() && text[start] == '/') {
            const std::size_t end =
                text[start + 1] == '*' ? text.find("*/", start + 2) + 1 : text.find_first_of("\r\n", start);
            start = text.find_first_not_of(" \t\r\n,:]}", end + 1);
            if (end == std::string_view::npos || end == 0) break;
        }
        return file_.base + static_cast<Location>(std::min(start, numRead_));
    }

    JsonValue& place(JsonValue& value) {
        value.location = takeToken();
        value.key = std::exchange(key_, {});
        value.keyLocation = keyLocation_;
        return value;
    }

    bool add(JsonValue value) {
        open_.back().items.push_back(std::move(place(value)));
        return true;
    }

    /// The library reads one character past a number.
    bool addNumber(double number) {
        add({.type = JsonValue::Type::number, .number = number});
        endOfLastToken_--;
        return true;
    }

    bool open(JsonValue::Type type) {
        constexpr std::size_t maxDepth = 32;
        const Location location = place(open_.emplace_back(JsonValue{type})).location;
        if (open_.size() > maxDepth + 1)
            sources_.fail(location, fmt::format("this is nested more deeply than the limit of {}", maxDepth));
        return true;
    }

    bool close() {
        JsonValue finished = std::move(open_.back());
        open_.pop_back();
        open_.back().items.push_back(std::move(finished));
        return true;
    }

    const Sources& sources_;
    const SourceFile& file_;
    std::vector<JsonValue> open_{1};
    std::string key_;
    Location keyLocation_ = 0;
    std::size_t numRead_ = 0;
    std::size_t endOfLastToken_ = 0;
};

}  // namespace

JsonValue parseJson(const Sources& sources, const SourceFile& file) { return TreeBuilder(sources, file).build(); }

}  // namespace quest::circuit
