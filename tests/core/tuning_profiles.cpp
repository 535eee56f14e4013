#include <catch2/catch.hpp>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "core/backend/backends.hpp"
#include "io/input_file.hpp"
#include "io/writers_lock.hpp"
#include "quest.h"
#include "support/child_process.hpp"
#include "support/output.hpp"
#include "tuning/saving.hpp"

using namespace quest;
using namespace quest::test;
using namespace quest::tuning;
using Catch::Matchers::Contains;

namespace {

std::string fixture() { return files::readAll(QUEST_SOURCE_DIR "/tests/fixtures/tuning_v1.json", maxProfileBytes); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

std::string fixtureForThisCpu() { return replaced(fixture(), "Example CPU", getQuESTHardware().cpuName); }

const ChildProgram showQueue("showQueue", [](const std::string&) {
    initCustomQuESTEnv(0, 0, 0);
    std::printf("[%s %s]", getQuESTSetting("queue_bytes"), getQuESTSettingSource("queue_bytes"));
    finalizeQuESTEnv();
});

}  // namespace

TEST_CASE("a profile of version 1 is read, and written the same", "[tuning]") {
    const std::vector<Entry> entries = parseProfile(fixture(), "fixture");
    REQUIRE(entries.size() == 3);
    CHECK(describeKey(entries[0].tuned) == "gpu, double, 26 qubits");
    CHECK(describeValues(entries[0].tuned.values) ==
          "QUEST_GPU_TILE_QUBITS=auto QUEST_GPU_STAGES=portable QUEST_GPU_THREADS_PER_BLOCK_SWAP_BITS=512");
    CHECK(describeKey(entries[2].tuned) == "cpu, any size");
    CHECK(textOf(entries) == fixture());

    std::string untidy = "\xEF\xBB\xBF// By hand\n" + replaced(fixture(), "\n", "\r\n");
    for (const auto& [from, to] : {std::pair{"\"512\"", "512"},
                                   {"\"gpu\"", "\"GPU\""},
                                   {"64MiB", " 64m"},
                                   {": 26", ": 26.0"},
                                   {"QUEST_GPU_THREADS_PER_BLOCK_SWAP_BITS", "gpu_threads_per_block_swapBits"}})
        untidy = replaced(untidy, from, to);
    CHECK(textOf(parseProfile(untidy, "untidy")) == fixture());
}

TEST_CASE("a damaged profile is refused with its cause", "[tuning]") {
    const std::string deep = std::string(100000, '[') + std::string(100000, ']');
    const std::vector<std::array<std::string, 3>> faults{
        {"\"version\": 1", "\"version\": 2", "version is 2"},
        {"WarpQuEST tuning", "Another", "lacks \"format\""},
        {"0.25,", "0.25", "line 10"},
        {"0.25", "1e999", "not valid JSON"},
        {"\"qubits\": 20", "\"qubits\": 20.5", "Entry 2: \"qubits\" is 20.5"},
        {"\"qubits\": 20", "\"qubits\": 4294967316", "from 1 to 62"},
        {"\"qubits\": 20,", "", "\"qubits\" is missing"},
        {"\"qubits\"", "\"qbits\"", "\"qbits\" is unknown"},
        {"\"single\"", "\"half\"", "must be \"single\" or"},
        {"\"Example GPU\"", "7", "\"model\" is 7"},
        {"\"512\"", "48", "nearest valid values are 32 and 64"},
        {"\"512\"", deep, "'an array'"},
        {"CPU_TILE_QUBITS", "CPU_TILE_QBITS", "Did you mean QUEST_CPU_TILE_QUBITS"},
        {"CPU_TILE_QUBITS", "GPU_TILE_QUBITS", "cannot depend on the size of a cpu register"},
    };
    for (const auto& [from, to, cause] : faults)
        CHECK_THROWS_WITH(parseProfile(replaced(fixture(), from, to), "p.json"),
                          Contains("'p.json'") && Contains(cause));

    const std::string whole = fixture();
    for (std::size_t length = 0; length + 1 < whole.size(); length += 13)
        CHECK_THROWS_WITH(parseProfile(whole.substr(0, length), "p.json"), Contains("not valid JSON"));
}

TEST_CASE("writers at once lose none of each other's entries, and readers see whole profiles", "[tuning]") {
    constexpr int numWriters = 6;
    const ScratchDirectory folder;
    const std::string path = folder.write("p.json", fixture());
    std::vector<std::jthread> writers;
    for (int writer = 1; writer <= numWriters; writer++)
        writers.emplace_back([&, writer] {
            for (const Precision precision : {Precision::fp32, Precision::fp64, Precision::fp32})
                save(path, std::array{Entry{"Example CPU", {Device::cpu, settings::TunedSize{precision, writer}}}});
        });
    for (int reading = 0; reading < 50; reading++) CHECK(parseProfile(folder.read("p.json"), path).size() >= 3);
    writers.clear();
    CHECK(parseProfile(folder.read("p.json"), path).size() == 3 + 2 * numWriters);
}

TEST_CASE("saving keeps a profile's comments, layout and line endings", "[tuning]") {
    const auto inFile = [lineBreak = GENERATE("\n", "\r\n")](const std::string& text) {
        return replaced(text, "\n", lineBreak);
    };
    const std::string start =
        "\xEF\xBB\xBF"
        R"(// Site's "defaults" [
{"version": 1, /* { */ "format": "WarpQuEST tuning profile", "entries": [
    {"device": "CPU", "model": "A \"//\" ]", "settings": {"queue_bytes": "1m"}}, // By hand
    )";
    const std::string old = R"({"device": "cpu", /* one */ "model": "B", "precision": "single", // two
     "qubits": 9, "settings": {"cpu_tile_qubits": 5}})";
    const std::string fresh = R"({
      "device": "cpu",
      "model": "B",
      "precision": "single",
      "qubits": 9,
      "settings": {}
    })";
    const ScratchDirectory folder;
    const std::string path = folder.write("p.json", inFile(start + old + " // three\n]} // four"));
    save(path, std::array{Entry{"B", {Device::cpu, settings::TunedSize{Precision::fp32, 9}}},
                          Entry{"C", {Device::cpu, settings::TunedSize{Precision::fp32, 9}}}});
    const std::string expected = inFile(start + "/* one */\n    // two\n    " + fresh + ", // three\n    " +
                                        replaced(fresh, "B", "C") + "\n  ]} // four");
    CHECK(folder.read("p.json") == expected);
    CHECK(parseProfile(folder.read("p.json"), path).size() == 3);
}

TEST_CASE("a writer that no lock reveals is never overtaken, but one that was killed on this node is", "[tuning]") {
    const ScratchDirectory folder;
    const std::string path = folder.path("p.json");
    const auto takeTurn = [&] {
        const files::WritersLock lock(path, std::chrono::milliseconds(0));
        return folder.read("p.json.writer");
    };
    const std::string own = takeTurn();
    for (const std::string& marker : {"other-" + own, replaced(own, " locked", " unlocked"), std::string()}) {
        const std::string markerPath = folder.write("p.json.writer", marker);
        CHECK_THROWS_WITH(takeTurn(), Contains("delete '" + markerPath));
        CHECK(folder.read("p.json.writer") == marker);
    }
    CHECK(std::filesystem::exists(folder.write("p.json.writer", own)));
    CHECK_NOTHROW(takeTurn());
    CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a profile of the run never replaces a tuning profile", "[tuning]") {
    const ScratchDirectory folder;
    const ChildResult refused = showQueue.run("", {"QUEST_PROFILE=" + folder.write("p.json", fixture())});
    CHECK(refused.exitStatus > 0);
    CHECK_THAT(refused.output, Contains("would overwrite a tuning profile"));
    CHECK(folder.read("p.json") == fixture());
}

TEST_CASE("the variable loads a profile, skips another device's, and refuses a damaged one", "[tuning]") {
    const ScratchDirectory folder;
    const auto startWith = [&](const std::string& text, const std::string& other = "OTHER=1") {
        return showQueue.run("", {"QUEST_TUNING_PROFILE=" + folder.write("p.json", text) + "\r", other});
    };
    CHECK(startWith(fixtureForThisCpu()).output == "[64MiB profile]");
    CHECK(startWith(fixtureForThisCpu(), "QUEST_QUEUE_BYTES=1K").output == "[1KiB environment]");

    const std::vector<Entry> entries = parseProfile(fixture(), "fixture");
    const ChildResult skipped = startWith(textOf(std::span(entries).last(2)));
    CHECK_THAT(skipped.output, Contains("is skipped: it is for 'Example CPU'") && Contains(" compiled]"));
    CHECK(skipped.output.find("warning") == skipped.output.rfind("warning"));
    // The program declined the GPU, so the profile may well be for this machine's.
    CHECK_THAT(startWith(fixture()).output, !Contains("warning") && Contains(" compiled]"));

    for (const ChildResult& refused :
         {startWith("{"), showQueue.run("", {"QUEST_TUNING_PROFILE=" + folder.path("absent")})}) {
        CHECK(refused.exitStatus > 0);
        CHECK_THAT(refused.output, Contains("QUEST_TUNING_PROFILE") && Contains(folder.path()));
    }
}

TEST_CASE("a call loads a profile, which reaches the stores and the report", "[tuning]") {
    const ScratchDirectory folder;
    const std::string path = folder.write("p.json", fixtureForThisCpu());
    const auto tileOf = [](int numBits) { return cpu::makeStore({numBits, Precision::fp32})->tileShape().numBits; };
    loadQuESTTuningProfile(path.c_str());
    REQUIRE_REFUSED(loadQuESTTuningProfile, folder.write("bad.json", "[]").c_str());
    REQUIRE_REFUSED(loadQuESTTuningProfile, nullptr);
    CHECK(getQuESTTuningProfile() == path);
    CHECK(getQuESTNumericSetting("cpu_tile_qubits") == 9);
    CHECK(tileOf(18) == 9);
    CHECK(tileOf(17) > 9);
    CHECK_THAT(outputOf([] { reportQuESTEnv(); }), Contains("64MiB (profile)") && Contains("cpu, single, 20 qubits"));

    loadQuESTTuningProfile("None");
    CHECK(getQuESTTuningProfile() == std::string("none"));
    CHECK(tileOf(18) > 9);
    loadQuESTTuningProfile("");
}

TEST_CASE("a misspelt variable gets one warning with the nearest name", "[settings]") {
    for (const auto& [typed, meant] :
         {std::pair{"QUEST_EXECUTON", "QUEST_EXECUTION"},
          {"quest_execution", "QUEST_EXECUTION"},
          {"QUEST_CPU_TILE_QBITS", "QUEST_CPU_TILE_QUBITS"},
          {"QUEST_NUM_THREADS", "QUEST_DEFAULT_NUM_CPU_THREADS"},
          {"QUEST_THREADS_PER_BLOCK", "QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK"},
          {"QUEST_GPU_THREADS_PER_BLOCK", "QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK"},
          {"QUEST_GPU_THREADS_PER_BLOCK_TENSORPASS", "QUEST_GPU_THREADS_PER_BLOCK_TENSOR_PASS"},
          {"QUEST_TUNNING_PROFILE", "QUEST_TUNING_PROFILE"},
          {"QUEST_PROFLIE", "QUEST_PROFILE"},
          {"QUEST_VALIDATION_EPSILON", "QUEST_DEFAULT_VALIDATION_EPSILON"}})
        CHECK(showQueue.run("", {std::string(typed) + "=1"}).output ==
              "QuEST warning: The environment variable " + std::string(typed) + " is ignored. Did you mean " + meant +
                  "?\n" + showQueue.run().output);
    CHECK_THAT(showQueue
                   .run("", {"QUEST_ROOT=/opt", "QUEST_PREFIX=/opt", "QUEST_TEST_NUM_QUBITS_IN_QUREG=4", "QUEST_=1",
                             "QUEST_ENABLE_CUDA=1", "QUEST_PROFILE=", "QUEST_EXECUTION=eager"})
                   .output,
               !Contains("warning"));
}
