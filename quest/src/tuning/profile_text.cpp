#include "tuning/profile_text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/checks.hpp"
#include "core/runtime/setting_values.hpp"

namespace quest::tuning {

namespace {

using Json = nlohmann::json;

// cmake/TuningProfile.cmake checks the same name and version.
constexpr const char* formatName = "WarpQuEST tuning profile";
constexpr int formatVersion = 1;

constexpr std::array deviceNames{"cpu", "gpu"};
constexpr std::array precisionNames{"single", "double", "extended"};
constexpr int maxBits = 62;
constexpr std::size_t longestQuotation = 200;

/// Never writes out a list or an object, which may be nested too deeply for that.
std::string quotationOf(const Json& value) {
    return value.is_structured() ? std::string("an ") + value.type_name() : value.dump().substr(0, longestQuotation);
}

void checkKeys(const Json& object, std::initializer_list<std::string_view> known) {
    checkAlways(object.is_object(), "An object is needed in place of {}.", quotationOf(object));
    for (const auto& member : object.items())
        checkAlways(std::ranges::count(known, member.key()) != 0, "The key {} is unknown.", quotationOf(member.key()));
}

const Json& memberOf(const Json& object, const char* key) {
    checkAlways(object.contains(key), "\"{}\" is missing.", key);
    return object[key];
}

template <typename Choice>
Choice readChoice(const Json& entry, const char* key, std::span<const char* const> names) {
    const Json& value = memberOf(entry, key);
    std::string options;
    for (std::size_t k = 0; k < names.size(); k++) {
        if (value.is_string() && settings::equalIgnoringCase(settings::trim(value.get<std::string>()), names[k]))
            return static_cast<Choice>(k);
        options += fmt::format("{}\"{}\"", k == 0 ? "" : " or ", names[k]);
    }
    refuse("\"{}\" is {}, but must be {}.", key, quotationOf(value), options);
}

settings::TunedSize readSize(const Json& entry) {
    const Json& qubits = memberOf(entry, "qubits");
    checkAlways(qubits.is_number() && qubits >= 1 && qubits <= maxBits && qubits == qubits.get<int>(),
                "\"qubits\" is {}, but must be a whole number from 1 to {}.", quotationOf(qubits), maxBits);
    return {readChoice<Precision>(entry, "precision", precisionNames), qubits.get<int>()};
}

double readSeconds(const Json& entry, const char* key) {
    if (!entry.contains(key)) return 0;
    checkAlways(entry[key].is_number(), "\"{}\" is {}, but must be a number.", key, quotationOf(entry[key]));
    return entry[key].get<double>();
}

void readValues(const Json& values, settings::Tuned& tuned) {
    checkAlways(values.is_object(), "\"settings\" is {}, but must be an object.", quotationOf(values));
    for (const auto& member : values.items()) {
        const settings::Row& row = settings::rowOf(settings::named(member.key().substr(0, longestQuotation)));
        checkAlways(
            !tuned.size || row.sizedOn == tuned.device,
            "{} cannot depend on the size of a {} register. Move it to an entry without \"precision\" and \"qubits\".",
            row.name, deviceNames[static_cast<int>(tuned.device)]);
        const Json& value = member.value();
        const std::string text = value.is_string() ? value.get<std::string>() : quotationOf(value);
        // The entry may be for a GPU with narrower warps than this build's. Values are checked again when
        // they come into force.
        settings::Row anywhere = row;
        if (row.type == settings::Type::warps) anywhere.min = settings::BlockLimits().warpSize;
        tuned.values[settings::indexOf(row.setting)] = settings::Rule(anywhere, {}).parse(text, row.name);
    }
}

Entry readEntry(const Json& source) {
    checkKeys(source, {"device", "model", "precision", "qubits", "settings", "secondsBefore", "secondsAfter"});
    const Json& model = memberOf(source, "model");
    checkAlways(model.is_string() && !model.get<std::string>().empty(),
                "\"model\" is {}, but must be the device's name.", quotationOf(model));
    Entry entry{model.get<std::string>(),
                {readChoice<Device>(source, "device", deviceNames), {}},
                readSeconds(source, "secondsBefore"),
                readSeconds(source, "secondsAfter")};
    if (source.contains("precision") || source.contains("qubits")) entry.tuned.size = readSize(source);
    readValues(memberOf(source, "settings"), entry.tuned);
    return entry;
}

Json parseJson(std::string_view text) {
    try {
        return Json::parse(text, nullptr, true, true);
    } catch (const Json::exception& error) {
        const std::string_view cause = error.what();
        refuse("It is not valid JSON: {}.", cause.substr(cause.find(' ') + 1, longestQuotation));
    }
}

std::vector<Entry> readEntries(const Json& document) {
    checkAlways(document.contains("format") && document["format"] == formatName, R"(It lacks "format": "{}".)",
                formatName);
    const Json& version = memberOf(document, "version");
    checkAlways(version == formatVersion, "Its version is {}, but this library reads version {}.", quotationOf(version),
                formatVersion);
    checkKeys(document, {"format", "version", "entries"});
    const Json& list = memberOf(document, "entries");
    checkAlways(list.is_array(), "\"entries\" is {}, but must be an array.", quotationOf(list));

    std::vector<Entry> entries;
    for (const Json& source : list) {
        try {
            entries.push_back(readEntry(source));
        } catch (const InputError& error) {
            refuse("Entry {}: {}", entries.size() + 1, error.what());
        }
    }
    return entries;
}

Json jsonOf(const Entry& entry) {
    const auto& [device, size, values] = entry.tuned;
    Json json{{"device", deviceNames[static_cast<int>(device)]}, {"model", entry.model}, {"settings", Json::object()}};
    if (size) {
        json["precision"] = precisionNames[static_cast<int>(size->precision)];
        json["qubits"] = size->numBits;
    }
    if (entry.secondsBefore > 0) json["secondsBefore"] = entry.secondsBefore;
    if (entry.secondsAfter > 0) json["secondsAfter"] = entry.secondsAfter;
    for (const settings::Row& row : settings::table)
        if (const auto value = values[settings::indexOf(row.setting)])
            json["settings"][row.name] = settings::spell(row, *value);
    return json;
}

std::string indented(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::vector<Entry> parseProfile(std::string_view text, const std::string& name) {
    try {
        return readEntries(parseJson(text));
    } catch (const InputError& error) {
        refuse("The tuning profile '{}' cannot be used. {}\nCorrect it, or make a new one with 'quest tune'.", name,
               error.what());
    }
}

bool claimsToBeProfile(std::string_view text) { return text.find(formatName) != std::string_view::npos; }

std::string textOf(std::span<const Entry> entries) {
    Json document{{"format", formatName}, {"version", formatVersion}, {"entries", Json::array()}};
    for (const Entry& entry : entries) document["entries"].push_back(jsonOf(entry));
    return indented(document) + '\n';
}

std::string textOf(const Entry& entry) { return indented(jsonOf(entry)); }

bool haveSameKey(const Entry& first, const Entry& second) {
    return first.model == second.model && first.tuned.device == second.tuned.device &&
           first.tuned.size == second.tuned.size;
}

void merge(std::vector<Entry>& entries, std::span<const Entry> additions) {
    for (const Entry& added : additions) {
        std::erase_if(entries, [&](const Entry& old) { return haveSameKey(old, added); });
        entries.push_back(added);
    }
}

std::string describeKey(const settings::Tuned& tuned) {
    const char* const device = deviceNames[static_cast<int>(tuned.device)];
    if (!tuned.size) return fmt::format("{}, any size", device);
    return fmt::format("{}, {}, {} qubits", device, precisionNames[static_cast<int>(tuned.size->precision)],
                       tuned.size->numBits);
}

std::string describeValues(const settings::Layer& values) {
    std::string text;
    for (const settings::Row& row : settings::table)
        if (const auto value = values[settings::indexOf(row.setting)])
            text += fmt::format("{}{}={}", text.empty() ? "" : " ", row.name, settings::spell(row, *value));
    return text;
}

}  // namespace quest::tuning
