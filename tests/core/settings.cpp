#include "core/settings/settings.hpp"

#include <catch2/catch.hpp>
#include <cstdlib>
#include <string>
#include <vector>

#include "core/base/errors.hpp"
#include "core/settings/values.hpp"
#include "support/block_sizes.hpp"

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
    }

    ~CleanSettings() {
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

}  // namespace

TEST_CASE_METHOD(CleanSettings, "a call beats the variable, which beats the compiled value", "[settings]") {
    for (const Row& row : table) {
        CAPTURE(row.name);
        requireValue(row.setting, row.compiled, "compiled");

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
        requireValue(row.setting, row.compiled, "compiled");
    }
}

TEST_CASE_METHOD(CleanSettings, "each setting refuses what lies outside its range", "[settings]") {
    for (const Row& row : table) {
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
    for (const std::string text : {"0", "-32", "2048", "256.5", "0x100", "99999999999", "1K", "+-32", "32 64"})
        CHECK_THROWS_WITH(
            setFromText(blockSize, text),
            Contains("'" + text + "'") && Contains("a multiple of " + step + " from " + step + " to 1024"));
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
    CHECK_THROWS_AS(named(""), InputError);
}
