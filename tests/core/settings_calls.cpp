#include <catch2/catch.hpp>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "core/runtime/setting_table.hpp"
#include "quest.h"
#include "quest/include/distribution.h"
#include "support/child_process.hpp"
#include "support/deployments.hpp"
#include "support/output.hpp"
#include "support/refusals.hpp"

#if QUEST_COMPILE_OMP
#include <omp.h>
#endif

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
        } else if (row.type == quest::settings::Type::list) {
            setQuESTSetting(name, " 3, 0,15 ,0");
            REQUIRE_REFUSED(setQuESTNumericSetting, name, 1);
            for (const char* bad : {"16", "0,", ",0", "0 1", "-1", "0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0"})
                REQUIRE_REFUSED(setQuESTSetting, name, bad);
            CHECK(getQuESTSetting(name) == std::string("3,0,15,0"));
            CHECK(quest::settings::getList(row.setting) == std::vector{3, 0, 15, 0});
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

TEST_CASE("the number of CPU threads is the library's own", "[settings]") {
    const ScopedSettings restore(SettingValues{{"QUEST_DEFAULT_NUM_CPU_THREADS", "auto"}});
    const int usual = getQuESTNumCpuThreads();
    setQuESTNumCpuThreads(usual + 1);
    for (const int invalid : {0, -2, 5000}) REQUIRE_REFUSED(setQuESTNumCpuThreads, invalid);
    CHECK(getQuESTNumCpuThreads() == (QUEST_COMPILE_OMP != 0 ? usual + 1 : 1));
#if QUEST_COMPILE_OMP
    destroyQureg(createCustomQureg(16, 0, 0, 0, -1));
    CHECK(omp_get_max_threads() == usual);
#endif
    setQuESTNumCpuThreads(QUEST_AUTO);
    CHECK(getQuESTNumCpuThreads() == usual);
}

TEST_CASE("the environment tells of the build and the hardware", "[settings]") {
    const ScopedSettings size(SettingValues{{blockSize, "320"}});
    const QuESTEnv env = getQuESTEnv();
    const QuESTHardware hardware = getQuESTHardware();
    const std::string platform = env.isHipCompiled ? "HIP" : (env.isCudaCompiled ? "CUDA" : "none");
    CHECK(hardware.gpuPlatform == platform);
    CHECK(env.isGpuCompiled == (platform != "none"));
    CHECK((env.isOmpCompiled == (QUEST_COMPILE_OMP != 0) && env.isMpiCompiled == (QUEST_COMPILE_MPI != 0)));
    CHECK((hardware.maxThreadsPerBlock > 0 && *hardware.gpuName != 0) == env.isGpuAccelerated);

    std::array<char, 200> text{};
    getQuESTEnvironmentString(text.data());
    CHECK_THAT(text.data(), Catch::EndsWith(" gpuPlatform=" + platform + " numGpuThreadsPerBlock=320"));
    CHECK_THAT(outputOf([] { reportQuESTEnv(); }), Contains(hardware.simdTarget) && Contains(hardware.cpuName));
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

TEST_CASE("the number of launched tasks is the launcher's, or 0 without one") {
    CHECK(getQuESTNumLaunchedTasks() == 0);
    setenv("PMI_SIZE", "12", 1);
    CHECK(getQuESTNumLaunchedTasks() == 12);
    unsetenv("PMI_SIZE");
}
