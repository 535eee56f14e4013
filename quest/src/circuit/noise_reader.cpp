/** @file
 * Reads a noise model from JSON. A syntax error is located by line and column, and any other fault by a JSON pointer.
 */
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "circuit/noise_model.hpp"

namespace quest::circuit {

namespace {

using Json = nlohmann::json;
using Pointer = Json::json_pointer;
using Keys = std::vector<std::string_view>;

constexpr int formatVersion = 1;
constexpr std::size_t maxKrausOperators = 256;
constexpr std::size_t maxDepth = 32;

enum class Type : std::uint8_t { other, number, string, array, object };

/// Unlike nlohmann's own values, this keeps keys that are repeated, which are a mistake to report. It also keeps the
/// order of keys, on which a seed's draws depend.
struct JsonValue {
    Type type = Type::other;
    double number = 0;
    std::string text{};
    std::vector<JsonValue> items{};  ///< An array's elements, or an object's members.
    std::string key{};               ///< The name of a member.
};

std::optional<Pointer> pointerTo(const JsonValue& wanted, const JsonValue& root) {
    if (&wanted == &root) return Pointer();
    for (std::size_t k = 0; k < root.items.size(); k++)
        if (const std::optional<Pointer> rest = pointerTo(wanted, root.items[k]))
            return (root.type == Type::array ? Pointer() / k : Pointer() / root.items[k].key) / *rest;
    return std::nullopt;
}

class TreeBuilder final : public nlohmann::json_sax<Json> {
public:
    TreeBuilder(const Sources& sources, const SourceFile& file) : sources_(sources), file_(file) {}

    JsonValue build() {
        Json::sax_parse(file_.text, this, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
        return std::move(holder_.items.at(0));
    }

    bool null() override { return add({}); }
    bool boolean(bool /*value*/) override { return add({}); }
    bool binary(Json::binary_t& /*value*/) override { return add({}); }
    bool number_integer(std::int64_t value) override { return add({Type::number, static_cast<double>(value)}); }
    bool number_unsigned(std::uint64_t value) override { return add({Type::number, static_cast<double>(value)}); }
    bool number_float(double value, const std::string& /*text*/) override { return add({Type::number, value}); }
    bool string(std::string& text) override { return add({.type = Type::string, .text = text}); }
    bool start_object(std::size_t /*size*/) override { return add({Type::object}); }
    bool start_array(std::size_t /*size*/) override { return add({Type::array}); }
    bool end_object() override { return end_array(); }

    bool end_array() override {
        open_.pop_back();
        return true;
    }

    bool key(std::string& text) override {
        key_ = text;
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
    bool add(JsonValue value) {
        value.key = std::exchange(key_, {});
        JsonValue& added = open_.back()->items.emplace_back(std::move(value));
        if (added.type != Type::array && added.type != Type::object) return true;
        if (open_.size() > maxDepth)
            sources_.failAt(pointerTo(added, holder_.items[0]).value_or(Pointer()).to_string(),
                            fmt::format("this is nested more deeply than the limit of {}", maxDepth));
        open_.push_back(&added);
        return true;
    }

    const Sources& sources_;
    const SourceFile& file_;
    JsonValue holder_;  ///< Its one item is the document.
    std::vector<JsonValue*> open_{&holder_};
    std::string key_;
};

class NoiseReader {
public:
    NoiseReader(NoiseModel& model, const JsonValue& document) : model_(model), document_(document) {}

    void read() {
        checkKeys(document_, {"version", "noise", "comment"});
        const JsonValue* version = find(document_, "version");
        if (version != nullptr && (version->type != Type::number || version->number != formatVersion))
            fail(*version, fmt::format("this release reads version {} of the noise format", formatVersion));
        for (const JsonValue& rule : itemsOf(member(document_, "noise"), "a list of rules")) readRule(rule);
    }

private:
    struct ChannelType {
        std::string_view name;
        Keys keys;
        Channel (NoiseReader::*read)(const JsonValue& rule) const;
    };

    [[noreturn]] void fail(const JsonValue& value, std::string_view cause) const {
        model_.sources.failAt(pointerTo(value, document_).value_or(Pointer()).to_string(), cause);
    }

    void expect(const JsonValue& value, Type type, std::string_view wanted) const {
        if (value.type != type) fail(value, fmt::format("expected {}", wanted));
    }

    [[nodiscard]] const std::vector<JsonValue>& itemsOf(const JsonValue& value, std::string_view wanted) const {
        expect(value, Type::array, wanted);
        return value.items;
    }

    static const JsonValue* find(const JsonValue& object, std::string_view key) {
        const auto found = std::ranges::find(object.items, key, &JsonValue::key);
        return found == object.items.end() ? nullptr : &*found;
    }

    [[nodiscard]] const JsonValue& member(const JsonValue& object, std::string_view key) const {
        expect(object, Type::object, "an object");
        const JsonValue* found = find(object, key);
        if (found == nullptr) fail(object, fmt::format("this object needs a \"{}\"", key));
        return *found;
    }

    void checkUnique(const JsonValue& object, const JsonValue& item) const {
        if (find(object, item.key) != &item) fail(item, fmt::format("\"{}\" is given twice", item.key));
    }

    /// A misspelt key would otherwise give less noise than was meant, silently.
    void checkKeys(const JsonValue& object, const Keys& keys) const {
        expect(object, Type::object, "an object");
        for (const JsonValue& item : object.items) {
            if (std::ranges::count(keys, item.key) == 0)
                fail(item, fmt::format("\"{}\" is unknown here; the keys are {}", item.key, fmt::join(keys, ", ")));
            checkUnique(object, item);
        }
    }

    [[nodiscard]] Real probability(const JsonValue& value) const {
        expect(value, Type::number, "a probability, as a number without quotes");
        const double number = value.number;
        if (number < 0 || number > 1)
            fail(value, fmt::format("a probability must be from 0 to 1, but this is {}", number));
        return number;
    }

    [[nodiscard]] int wholeNumber(const JsonValue& value, int least, int most) const {
        const double number = value.number;
        if (value.type != Type::number || number != std::trunc(number) || number < least || number > most)
            fail(value, fmt::format("expected a whole number from {} to {}", least, most));
        return static_cast<int>(number);
    }

    /// The items of an optional list, which may be written as its one item.
    [[nodiscard]] std::span<const JsonValue> filterItems(const JsonValue& rule, std::string_view key) const {
        const JsonValue* list = find(rule, key);
        if (list == nullptr) return {};
        if (list->type != Type::array) return {list, 1};
        if (list->items.empty()) fail(*list, fmt::format("this list is empty; omit \"{}\" to mean all", key));
        return list->items;
    }

    [[nodiscard]] QubitFilter qubitFilter(const JsonValue& rule) const {
        QubitFilter filter;
        for (const JsonValue& qubit : filterItems(rule, "qubits"))
            filter.qubits.push_back(wholeNumber(qubit, 0, Limits().qubits - 1));
        std::ranges::sort(filter.qubits);
        filter.qubits.erase(std::unique(filter.qubits.begin(), filter.qubits.end()), filter.qubits.end());
        return filter;
    }

    [[nodiscard]] int width(const JsonValue& rule) const {
        const JsonValue* value = find(rule, "width");
        return value == nullptr ? 1 : wholeNumber(*value, 1, maxNarrowChannelWidth);
    }

    template <auto errorsOf>
    [[nodiscard]] Channel uniform(const JsonValue& rule) const {
        const int numQubits = width(rule);
        return Channel::ofPaulis(numQubits, errorsOf(numQubits, probability(member(rule, "probability"))));
    }

    [[nodiscard]] Channel damping(const JsonValue& rule) const {
        return Channel::ofKraus(channels::dampingOperators(probability(member(rule, "probability"))));
    }

    [[nodiscard]] Channel pauli(const JsonValue& rule) const {
        const JsonValue& table = member(rule, "probabilities");
        if (table.type != Type::object || table.items.empty()) fail(table, R"(expected an object such as {"X": 0.01})");
        const std::size_t size = table.items[0].key.size();
        std::vector<PauliTerm> errors;
        for (const JsonValue& entry : table.items) {
            if (entry.key.size() != size || size == 0 || size > maxNarrowChannelWidth ||
                entry.key.find_first_not_of("IXYZixyz") != std::string::npos)
                fail(entry, "expected one or two of I, X, Y and Z, and as many in every key");
            checkUnique(table, entry);
            PauliMasks string;
            for (const char letter : entry.key) {
                const auto isOneOf = [letter](std::string_view set) { return Mask{set.find(letter) != set.npos}; };
                string = {(string.x << 1) | isOneOf("XYxy"), (string.z << 1) | isOneOf("YZyz")};
            }
            errors.push_back({string, probability(entry)});
        }
        return Channel::ofPaulis(static_cast<int>(size), errors);
    }

    [[nodiscard]] Complex element(const JsonValue& value) const {
        if (value.type == Type::number) return value.number;
        const auto isNumber = [](const JsonValue& part) { return part.type == Type::number; };
        if (value.type != Type::array || value.items.size() != 2 || !std::ranges::all_of(value.items, isNumber))
            fail(value, "expected a number, or [real, imaginary]");
        return {value.items[0].number, value.items[1].number};
    }

    [[nodiscard]] Channel kraus(const JsonValue& rule) const {
        const JsonValue& list = member(rule, "operators");
        if (itemsOf(list, "a list of matrices").empty() || list.items.size() > maxKrausOperators)
            fail(list, fmt::format("expected from 1 to {} matrices", maxKrausOperators));
        const std::size_t size = list.items[0].items.size();
        std::vector<Matrix> operators;
        for (const JsonValue& matrix : list.items) {
            if (itemsOf(matrix, "a list of rows").size() != size || (size != 2 && size != bit(maxNarrowChannelWidth)))
                fail(matrix, "expected 2 or 4 rows, and as many in every matrix");
            operators.emplace_back();
            for (const JsonValue& row : matrix.items) {
                if (itemsOf(row, "a row").size() != size) fail(row, fmt::format("expected {} elements", size));
                for (const JsonValue& value : row.items) operators.back().push_back(element(value));
            }
        }
        return Channel::ofKraus(operators);
    }

    void readReadout(const JsonValue& rule) {
        const bool isSymmetric = find(rule, "probability") != nullptr;
        const Keys flips = isSymmetric ? Keys{"probability", "probability"} : Keys{"zeroToOne", "oneToZero"};
        checkKeys(rule, isSymmetric ? Keys{"type", "probability", "qubits", "comment"}
                                    : Keys{"type", "zeroToOne", "oneToZero", "qubits", "comment"});
        model_.readoutRules.push_back({{probability(member(rule, flips[0])), probability(member(rule, flips[1]))},
                                       qubitFilter(rule),
                                       model_.numRules()});
    }

    void readRule(const JsonValue& rule) {
        static const std::vector<ChannelType> types{
            {"depolarising", {"probability", "width"}, &NoiseReader::uniform<channels::depolarising>},
            {"depolarizing", {"probability", "width"}, &NoiseReader::uniform<channels::depolarising>},
            {"dephasing", {"probability", "width"}, &NoiseReader::uniform<channels::dephasing>},
            {"damping", {"probability"}, &NoiseReader::damping},
            {"pauli", {"probabilities"}, &NoiseReader::pauli},
            {"kraus", {"operators"}, &NoiseReader::kraus},
        };
        const JsonValue& name = member(rule, "type");
        if (name.text == "readout") return readReadout(rule);
        const auto type = std::ranges::find(types, name.text, &ChannelType::name);
        if (type == types.end())
            fail(name, "the type must be depolarising, dephasing, damping, pauli, kraus or readout, in lower case");

        Keys keys = type->keys;
        keys.insert(keys.end(), {"type", "gates", "qubits", "comment"});
        checkKeys(rule, keys);
        NoiseModel::GateRule result{{}, {}, qubitFilter(rule), model_.numRules()};
        try {
            result.channel = (this->*type->read)(rule);
        } catch (const SourceError&) {
            throw;
        } catch (const InputError& error) {
            fail(rule, error.what());
        }
        const std::vector<int>& qubits = result.filter.qubits;
        if (result.channel.width > 1 && !qubits.empty() && qubits.front() == qubits.back())
            fail(member(rule, "qubits"),
                 "this rule can never act: its channel is for 2 qubits, and both must be listed here");
        for (const JsonValue& gate : filterItems(rule, "gates")) {
            expect(gate, Type::string, "a gate's name");
            const Pointer list = Pointer("/noise") / result.number / "gates";
            const bool isListed = &gate != find(rule, "gates");
            result.gates.push_back({gate.text, (isListed ? list / result.gates.size() : list).to_string()});
        }
        model_.gateRules.push_back(std::move(result));
    }

    NoiseModel& model_;
    const JsonValue& document_;
};

}  // namespace

NoiseModel parseNoiseModel(std::string name, std::string text) {
    NoiseModel model;
    const SourceFile& file = model.sources.add(std::move(name), std::move(text), maxNoiseBytes);
    NoiseReader(model, TreeBuilder(model.sources, file).build()).read();
    model.groupGateRules();
    return model;
}

}  // namespace quest::circuit
