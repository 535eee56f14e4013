#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "circuit/located_json.hpp"
#include "circuit/noise_model.hpp"

namespace quest::circuit {

namespace {

using Type = JsonValue::Type;
using Keys = std::vector<std::string_view>;

constexpr int formatVersion = 1;
constexpr std::size_t maxKrausOperators = 256;

class NoiseReader {
public:
    explicit NoiseReader(NoiseModel& model) : model_(model) {}

    void read(const JsonValue& document) {
        checkKeys(document, {"version", "noise", "comment"});
        const JsonValue* version = find(document, "version");
        if (version != nullptr && (version->type != Type::number || version->number != formatVersion))
            fail(*version, fmt::format("this release reads version {} of the noise format", formatVersion));
        for (const JsonValue& rule : itemsOf(member(document, "noise"), "a list of rules")) readRule(rule);
    }

private:
    struct ChannelType {
        std::string_view name;
        Keys keys;
        Channel (NoiseReader::*read)(const JsonValue& rule) const;
    };

    [[noreturn]] void fail(const JsonValue& value, std::string_view cause) const {
        model_.sources.fail(value.location, cause);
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
        if (find(object, item.key) != &item)
            model_.sources.fail(item.keyLocation, fmt::format("\"{}\" is given twice", item.key));
    }

    /// A misspelt key would otherwise give less noise than was meant, silently.
    void checkKeys(const JsonValue& object, const Keys& keys) const {
        expect(object, Type::object, "an object");
        for (const JsonValue& item : object.items) {
            if (std::ranges::count(keys, item.key) == 0)
                model_.sources.fail(item.keyLocation, fmt::format("\"{}\" is unknown here; the keys are {}", item.key,
                                                                  fmt::join(keys, ", ")));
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
        return filter;
    }

    [[nodiscard]] int width(const JsonValue& rule) const {
        const JsonValue* value = find(rule, "width");
        return value == nullptr ? 1 : wholeNumber(*value, 1, maxChannelWidth);
    }

    [[nodiscard]] Channel depolarising(const JsonValue& rule) const {
        return Channel::depolarising(width(rule), probability(member(rule, "probability")));
    }

    [[nodiscard]] Channel dephasing(const JsonValue& rule) const {
        return Channel::dephasing(width(rule), probability(member(rule, "probability")));
    }

    [[nodiscard]] Channel damping(const JsonValue& rule) const {
        return Channel::damping(probability(member(rule, "probability")));
    }

    [[nodiscard]] Channel pauli(const JsonValue& rule) const {
        const JsonValue& table = member(rule, "probabilities");
        if (table.type != Type::object || table.items.empty()) fail(table, R"(expected an object such as {"X": 0.01})");
        const std::size_t size = table.items[0].key.size();
        std::vector<PauliTerm> errors;
        for (const JsonValue& entry : table.items) {
            if (entry.key.size() != size || size == 0 || size > maxChannelWidth ||
                entry.key.find_first_not_of("IXYZixyz") != std::string::npos)
                model_.sources.fail(entry.keyLocation,
                                    "expected one or two of I, X, Y and Z, and as many in every key");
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
            if (itemsOf(matrix, "a list of rows").size() != size || (size != 2 && size != bit(maxChannelWidth)))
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
            {"depolarising", {"probability", "width"}, &NoiseReader::depolarising},
            {"depolarizing", {"probability", "width"}, &NoiseReader::depolarising},
            {"dephasing", {"probability", "width"}, &NoiseReader::dephasing},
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
        model_.sources.at(rule.location, [&] { result.channel = (this->*type->read)(rule); });
        const std::vector<int>& qubits = result.filter.qubits;
        if (result.channel.width > 1 && !qubits.empty() && qubits.front() == qubits.back())
            fail(member(rule, "qubits"),
                 "this rule can never act: its channel is for 2 qubits, and both must be listed here");
        for (const JsonValue& gate : filterItems(rule, "gates")) {
            expect(gate, Type::string, "a gate's name");
            result.gates.push_back({gate.text, gate.location});
        }
        model_.gateRules.push_back(std::move(result));
    }

    NoiseModel& model_;
};

}  // namespace

NoiseModel parseNoiseModel(std::string name, std::string text) {
    NoiseModel model;
    const SourceFile& file = model.sources.add(std::move(name), std::move(text), maxNoiseBytes);
    NoiseReader(model).read(parseJson(model.sources, file));
    return model;
}

}  // namespace quest::circuit
