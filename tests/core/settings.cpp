#include "core/runtime/settings.hpp"

#include <catch2/catch.hpp>
#include <cstdlib>
#include <string>
#include <vector>

#include "core/backend/store.hpp"
#include "core/base/errors.hpp"
#include "core/runtime/setting_table.hpp"
#include "core/runtime/setting_values.hpp"
#include "profiling/catalogue.hpp"
#include "support/block_sizes.hpp"
#include "tuning/in_force.hpp"

using namespace quest;
using namespace quest::settings;
using Catch::Matchers::Contains;

namespace {

constexpr Setting blockSize = Setting::gpuThreadsPerBlock;

void setVariable(Setting setting, const std::string& text) { setenv(rowOf(setting).name, text.c_str(), 1); }

/// Starts a test from the compiled values, and afterwards restores what the rest of the suite runs under.
class CleanSettings {
public:
    CleanSettings() : entries_(describeAll()) {
        for (const Row& row : table) {
            const char* text = std::getenv(row.name);
            variables_.emplace_back(text != nullptr ? text : "");
            unsetenv(row.name);
            reset(row.setting);
        }
        readVariables();
        setTuned({});
    }

    ~CleanSettings() {
        tuning::load("");
        for (const Row& row : table) setVariable(row.setting, variables_[indexOf(row.setting)]);
        readVariables();
        for (const Entry& entry : entries_)
            setFromText(named(entry.name), entry.source == std::string("call") ? entry.value : "");
    }

private:
    std::vector<Entry> entries_;
    std::vector<std::string> variables_;
};

void requireValue(Setting setting, std::int64_t value, const std::string& source) {
    REQUIRE(get(setting) == value);
    REQUIRE(describe(setting).source == source);
}

Tuned tunedTo(Setting setting, std::int64_t value, std::optional<int> numBits = {}) {
    Tuned tuned{rowOf(setting).sizedOn.value_or(Device::cpu), {}};
    if (numBits) tuned.size = {nativePrecision, *numBits};
    tuned.values[indexOf(setting)] = value;
    return tuned;
}

}  // namespace

TEST_CASE_METHOD(CleanSettings, "a call beats the variable, which beats a profile, which beats the compiled value",
                 "[settings]") {
    for (const Row& row : table) {
        CAPTURE(row.name);
        requireValue(row.setting, row.compiled, "compiled");

        setTuned({tunedTo(row.setting, row.max)});
        requireValue(row.setting, row.max, "profile");

        setVariable(row.setting, spell(row, row.min));
        readVariables();
        requireValue(row.setting, row.min, "environment");

        set(row.setting, row.max);
        readVariables();
        requireValue(row.setting, row.max, "call");

        reset(row.setting);
        requireValue(row.setting, row.min, "environment");

        setVariable(row.setting, " \t");
        readVariables();
        requireValue(row.setting, row.max, "profile");

        setTuned({});
        requireValue(row.setting, row.compiled, "compiled");
    }
}

TEST_CASE_METHOD(CleanSettings, "a kernel's block size beats the overall one from the same source or a weaker one",
                 "[settings]") {
    constexpr std::array sources{"profile", "environment", "call"};
    for (const Row& row : table) {
        if (!row.isOfKernel()) continue;
        REQUIRE(catalogue::find(row.kernel) != nullptr);
        REQUIRE(blockSizeSettingOf(row.kernel) == row.setting);
        for (int pair = 0; pair < 9; pair++) {
            const int own = pair / 3;
            const int overall = pair % 3;
            CAPTURE(row.name, own, overall);
            std::vector<Tuned> profile;
            for (const auto& [setting, source, value] :
                 {std::tuple{row.setting, own, 192}, {blockSize, overall, 320}}) {
                if (source == 0) profile.push_back(tunedTo(setting, value));
                setVariable(setting, source == 1 ? std::to_string(value) : "");
                setFromText(setting, source == 2 ? std::to_string(value) : "");
            }
            setTuned(profile);
            readVariables();
            requireValue(row.setting, own >= overall ? 192 : 320, sources[std::max(own, overall)]);
            requireValue(blockSize, 320, sources[overall]);
        }
    }
}

TEST_CASE_METHOD(CleanSettings, "a store takes the tuned values nearest to its size, on its device", "[settings]") {
    for (const Row& row : table) {
        if (!row.sizedOn) continue;
        CAPTURE(row.name);
        setTuned(
            {tunedTo(row.setting, row.max, 26), tunedTo(row.setting, row.min, 23), tunedTo(row.setting, row.max, 10)});
        const auto valueAt = [&](int numBits) { return get(row.setting, {numBits, nativePrecision, *row.sizedOn}); };
        for (const int numBits : {8, 12, 25, 40}) REQUIRE(valueAt(numBits) == row.max);
        for (const int numBits : {21, 24}) REQUIRE(valueAt(numBits) == row.min);
        for (const int numBits : {7, 13, 20}) REQUIRE(valueAt(numBits) == row.compiled);

        const Precision otherPrecision = nativePrecision == Precision::fp32 ? Precision::fp64 : Precision::fp32;
        const Device otherDevice = row.sizedOn == Device::gpu ? Device::cpu : Device::gpu;
        REQUIRE(get(row.setting, {26, otherPrecision, *row.sizedOn}) == row.compiled);
        REQUIRE(get(row.setting, {26, nativePrecision, otherDevice}) == row.compiled);
        REQUIRE(describe(row.setting).number == row.max);

        set(row.setting, row.min);
        REQUIRE(valueAt(26) == row.min);
        reset(row.setting);
    }
}

TEST_CASE_METHOD(CleanSettings, "every setting takes the spellings that people type, from each source", "[settings]") {
    for (const Row& row : table) {
        const std::string plain = spell(row, row.max);
        std::vector<std::string> good{" " + plain, plain + " ", plain + "\r"};
        std::vector<std::string> bad{plain + ".5", "0x100", "-32", "9999999999999", plain + " 1"};
        if (row.type == Type::choice)
            good.push_back(static_cast<char>(std::toupper(plain[0])) + plain.substr(1));
        else
            good.insert(good.end(), {"+" + plain, "0" + plain});
        if (row.type == Type::warps) bad.insert(bad.end(), {"0", "48", "2048"});

        const auto inProfile = [&](const std::string& text) {
            const std::string escaped = text.ends_with('\r') ? plain + "\\r" : text;
            const auto entries = tuning::parseProfile(
                R"({"format": "WarpQuEST tuning profile", "version": 1, "entries": [{"device": "cpu", "model": "any", )"
                R"("settings": {")" +
                    std::string(row.name) + R"(": ")" + escaped + R"("}}]})",
                "p");
            return entries.at(0).tuned.values[indexOf(row.setting)];
        };
        for (const std::string& text : good) {
            CAPTURE(row.name, text);
            setVariable(row.setting, text);
            readVariables();
            requireValue(row.setting, row.max, "environment");
            setFromText(row.setting, text);
            requireValue(row.setting, row.max, "call");
            reset(row.setting);
            REQUIRE(inProfile(text) == row.max);
        }
        for (const std::string& text : bad) {
            const auto refusal = Contains(std::string(row.name) + " is '" + text + "', but must be");
            setVariable(row.setting, text);
            REQUIRE_THROWS_WITH(readVariables(), refusal);
            REQUIRE_THROWS_WITH(setFromText(row.setting, text), refusal);
            REQUIRE_THROWS_WITH(inProfile(text), refusal);
        }
        if (row.allowsAutomatic) REQUIRE(inProfile("AUTO") == automatic);
        REQUIRE_FALSE(inProfile(" "));
        setVariable(row.setting, "");
    }
}

TEST_CASE_METHOD(CleanSettings, "each setting refuses what lies outside its range", "[settings]") {
    for (const Row& row : table) {
        if (row.type == Type::list) continue;  // Its range is that of each entry, which settings_calls.cpp tests.
        CAPTURE(row.name);
        for (const std::string& text : {std::to_string(row.min - 1), std::to_string(row.max + 1), std::string("-1"),
                                        std::string("nonsense"), std::string(30, '9')})
            REQUIRE_THROWS_WITH(setFromText(row.setting, text), Contains(row.name) && Contains(spell(row, row.min)) &&
                                                                    Contains(spell(row, row.max)) &&
                                                                    Contains("'" + text + "'"));
        REQUIRE_THROWS_AS(set(row.setting, row.max + 1), InputError);
        REQUIRE_THROWS_AS(set(row.setting, -2), InputError);
        if (!row.allowsAutomatic) {
            REQUIRE_THROWS_AS(set(row.setting, automatic), InputError);
            REQUIRE_THROWS_AS(setFromText(row.setting, "auto"), InputError);
        }
        requireValue(row.setting, row.compiled, "compiled");
    }
}

TEST_CASE_METHOD(CleanSettings, "a reported value reads back as itself", "[settings]") {
    for (const Row& row : table) {
        for (const std::int64_t value : {row.min, row.max, row.compiled, row.allowsAutomatic ? automatic : row.min}) {
            set(row.setting, value);
            const Entry entry = describeAll().at(indexOf(row.setting));
            CAPTURE(entry.name, entry.value);
            reset(row.setting);
            setFromText(named(entry.name), entry.value);
            requireValue(row.setting, value, "call");
        }
    }
}

TEST_CASE_METHOD(CleanSettings, "values are read as people spell them", "[settings]") {
    const auto read = [](Setting setting, const char* text) {
        setFromText(setting, text);
        return get(setting);
    };
    for (const char* text : {"256", " 256", "256 ", "256\r", "+256", "0256"}) CHECK(read(blockSize, text) == 256);
    for (const char* text : {"auto", "AUTO"}) CHECK(read(blockSize, text) == automatic);
    for (const char* text : {"64MiB", "64 mib", "64M", "64MB", "65536k", "67108864", "67108864B"})
        CHECK(read(Setting::queueBytes, text) == 67108864);
    CHECK(read(Setting::queueBytes, "1G") == 1073741824);
    CHECK(describe(Setting::queueBytes).value == "1GiB");
    CHECK(read(Setting::execution, "Deferred") == static_cast<int>(Execution::deferred));
    CHECK(read(Setting::execution, "EAGER") == static_cast<int>(Execution::eager));
    CHECK(read(Setting::gpuStages, "tensor") == static_cast<int>(GpuStages::tensor));
    CHECK(read(Setting::gpuStages, "portable") == static_cast<int>(GpuStages::portable));

    // The last is 2^64 + 2^30 bytes.
    for (const char* text : {"1.5G", "G", "1T", "4iB", "-4M", "17179869185G"})
        CHECK_THROWS_AS(read(Setting::queueBytes, text), InputError);
}

TEST_CASE_METHOD(CleanSettings, "a refused block size comes with the rule and the nearest valid values", "[settings]") {
    const std::string step = std::to_string(test::blockSizeStep);
    const std::string rule = "a multiple of " + step + " from " + step + " to 1024";
    for (const std::string text : {"0", "-32", "2048", "256.5", "0x100", "99999999999", "1K", "+-32", "32 64"})
        CHECK_THROWS_WITH(setFromText(blockSize, text), Contains("'" + text + "'") && Contains(rule));
    CHECK_THROWS_WITH(setFromText(blockSize, "48"),
                      Contains(step == "32" ? "nearest valid values are 32 and 64" : "nearest valid value is 64"));
    CHECK_THROWS_WITH(setThreadsPerBlock(2048), Contains("is 2048") && Contains("nearest valid value is 1024"));
    CHECK_THROWS_WITH(setThreadsPerBlock(-1), Contains("nearest valid value is " + step) && !Contains("auto"));
}

TEST_CASE_METHOD(CleanSettings, "QuEST's block size is always a positive number", "[settings]") {
    for (int size = test::blockSizeStep; size <= 1024; size += test::blockSizeStep) {
        setThreadsPerBlock(size);
        REQUIRE(threadsPerBlock() == size);
    }
    set(blockSize, automatic);
    const std::int64_t compiled = rowOf(blockSize).compiled;
    REQUIRE(threadsPerBlock() == (compiled == automatic ? 128 : compiled));
}

TEST_CASE_METHOD(CleanSettings, "the GPU decides the warp size and the largest block", "[settings]") {
    constexpr BlockLimits wide{.warpSize = 64, .maxThreads = 2048};
    setVariable(blockSize, "96");
    REQUIRE_THROWS_WITH(readVariables(wide), Contains("multiple of 64 from 64 to 2048") && Contains("64 and 128"));

    setVariable(blockSize, "2048");
    readVariables(wide);
    REQUIRE(get(blockSize) == 2048);
    REQUIRE_THROWS_AS(setThreadsPerBlock(32), InputError);

    setVariable(blockSize, "");
    if (rowOf(blockSize).compiled != automatic)
        REQUIRE_THROWS_WITH(readVariables({.warpSize = 2048, .maxThreads = 2048}), Contains("compiled value"));
}

TEST_CASE_METHOD(CleanSettings, "one bad variable leaves every setting as it was", "[settings]") {
    for (const Row& row : table) setVariable(row.setting, spell(row, row.max));
    setVariable(table.back().setting, "many");
    REQUIRE_THROWS_WITH(readVariables(), Contains(std::string("environment variable ") + table.back().name));
    for (const Row& row : table) requireValue(row.setting, row.compiled, "compiled");
}

TEST_CASE("settings are found by name", "[settings]") {
    CHECK(named("QUEST_GPU_TILE_QUBITS") == Setting::gpuTileQubits);
    CHECK(named("cpu_tile_qubits") == Setting::cpuTileQubits);
    CHECK_THROWS_WITH(named("QUEST_TILE"), Contains("'QUEST_TILE'") && Contains("QUEST_GPU_TILE_QUBITS"));
    CHECK(named("gpu-threads-per-block-tensorPass") == Setting::firstOfKernels);
    CHECK_THROWS_WITH(named("executon"), Contains("Did you mean QUEST_EXECUTION?"));
    CHECK_THROWS_AS(named(""), InputError);
}
