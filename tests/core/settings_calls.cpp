#include <catch2/catch.hpp>
#include <cstdio>
#include <string>

#include "core/settings/table.hpp"
#include "quest.h"
#include "support/child_process.hpp"
#include "support/deployments.hpp"
#include "support/output.hpp"
#include "support/refusals.hpp"

using namespace quest::test;
using Catch::Matchers::Contains;

namespace {

constexpr const char* blockSize = "QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK";

void printBlockSize() { std::printf("[%d %s]", getQuESTNumGpuThreadsPerBlock(), getQuESTSettingSource(blockSize)); }

const ChildProgram changeBlockSize("changeBlockSize", [](const std::string&) {
    initCustomQuESTEnv(0, 0, 0);
    printBlockSize();
    setQuESTNumGpuThreadsPerBlock(64);
    printBlockSize();
    resetQuESTSetting(blockSize);
    printBlockSize();
    finalizeQuESTEnv();
});

const ChildProgram askTooEarly("askTooEarly", [](const std::string&) {
    std::printf("%s\n", getQuESTSettingName(0));
    getQuESTNumGpuThreadsPerBlock();
});

}  // namespace

TEST_CASE("a program's block size comes from its call, its environment or its build", "[settings]") {
    const std::string variable = std::string(blockSize) + "=";
    const std::string compiled = std::to_string(QUEST_UNSPECIFIED_DEFAULT_NUM_GPU_THREADS_PER_BLOCK);
    CHECK_THAT(changeBlockSize.run().output, Contains("[" + compiled + " compiled][64 call]"));
    CHECK_THAT(changeBlockSize.run("", {variable + " 256\r"}).output,
               Contains("[256 environment][64 call][256 environment]"));
    CHECK_THAT(changeBlockSize.run("", {variable + "auto"}).output, Contains("[" + compiled + " environment]"));

    const ChildResult refused = changeBlockSize.run("", {variable + "48"});
    CHECK(refused.exitStatus > 0);
    CHECK_THAT(refused.output, Contains("initCustomQuESTEnv") && Contains("'48'") && Contains("32 and 64"));
}

TEST_CASE("the names of settings need no environment, but their values do", "[settings]") {
    const ChildResult result = askTooEarly.run();
    CHECK(result.exitStatus > 0);
    CHECK_THAT(result.output, Contains(blockSize) && Contains("getQuESTNumGpuThreadsPerBlock"));
}

TEST_CASE("both spellings of the block-size calls share one value", "[settings]") {
    const ScopedSettings restore(SettingValues{{blockSize, "auto"}});
    setQuESTGpuThreadsPerBlock(192);
    CHECK(getQuESTNumGpuThreadsPerBlock() == 192);
    setQuESTNumGpuThreadsPerBlock(320);
    for (const int invalid : {0, QUEST_AUTO, 48, 2048}) {
        REQUIRE_REFUSED(setQuESTNumGpuThreadsPerBlock, invalid);
        REQUIRE_REFUSED(setQuESTGpuThreadsPerBlock, invalid);
    }
    CHECK(getQuESTGpuThreadsPerBlock() == 320);
    CHECK_THAT(outputOf([] { reportQuESTEnv(); }), Contains("numGpuThreadsPerBlock") && Contains("320"));
}

TEST_CASE("every setting can be listed, set and read by name", "[settings]") {
    REQUIRE(getQuESTNumSettings() == std::ssize(quest::settings::table));
    for (int index = 0; index < getQuESTNumSettings(); index++) {
        const quest::settings::Row& row = quest::settings::table.at(index);
        const char* name = getQuESTSettingName(index);
        CAPTURE(name);
        CHECK(getQuESTSettingHelp(name) == std::string(row.help));

        const ScopedSettings restore(SettingValues{{name, getQuESTSetting(name)}});
        CHECK(getQuESTSettingSource(name) == std::string("call"));
        if (row.type == quest::settings::Type::choice) {
            setQuESTSetting(name, std::string(row.choices[1]).c_str());
            REQUIRE_REFUSED(setQuESTNumericSetting, name, 0);
            REQUIRE_REFUSED(getQuESTNumericSetting, name);
            CHECK(getQuESTSetting(name) == row.choices[1]);
        } else {
            setQuESTNumericSetting(name, row.max);
            REQUIRE_REFUSED(setQuESTNumericSetting, name, row.max + 1);
            REQUIRE_REFUSED(setQuESTSetting, name, "many");
            CHECK(getQuESTNumericSetting(name) == row.max);
        }
        resetQuESTSetting(name);
        CHECK(getQuESTSettingSource(name) != std::string("call"));
    }
}

TEST_CASE("bad names of settings are refused", "[settings]") {
    REQUIRE_REFUSED(getQuESTSettingName, -1);
    REQUIRE_REFUSED(getQuESTSettingName, getQuESTNumSettings());
    REQUIRE_REFUSED(setQuESTSetting, blockSize, nullptr);
    for (const char* name : {"QUEST_SPEED", static_cast<const char*>(nullptr)}) {
        REQUIRE_REFUSED(getQuESTSetting, name);
        REQUIRE_REFUSED(getQuESTSettingHelp, name);
        REQUIRE_REFUSED(getQuESTSettingSource, name);
        REQUIRE_REFUSED(resetQuESTSetting, name);
    }
}
