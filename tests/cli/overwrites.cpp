// No output of a command replaces one of its inputs, or another output.
#include <catch2/catch.hpp>
#include <filesystem>
#include <map>

#include "process.hpp"

namespace quest::test {

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A folder of inputs, whose names have endings that --profile also accepts.
struct Inputs {
    Inputs() {
        for (const auto& [name, text] : texts) REQUIRE(fs::exists(folder.write(name, text)));
    }

    void requireRefused(const Words& arguments, const Words& variables = {}) const {
        CAPTURE(arguments, variables);
        const Finished finished = Command(arguments, "qubit q;", variables).finish();
        requireContains(finished.err, "would overwrite");
        REQUIRE(finished.status == 2);
        for (const auto& [name, text] : texts) REQUIRE(folder.read(name) == text);
    }

    ScratchDirectory folder;
    std::map<std::string, std::string> texts{
        {"circuit.txt", R"(include "outer.txt"; qubit q; g q;)"},
        {"outer.txt", R"(include "inner.txt";)"},
        {"inner.txt", "gate g a { h a; }"},
        {"noise.json", R"({"noise": [{"type": "damping", "probability": 0.1}]})"},
        {"sum.txt", "1 Z0"},
        {"tuning.json", R"({"format": "WarpQuEST tuning profile", "version": 1, "entries": []})"}};
};

}  // namespace

TEST_CASE_METHOD(Inputs, "no output of a run replaces any of its inputs, by any name") {
    const std::string tuning = "QUEST_TUNING_PROFILE=" + folder.path("tuning.json");
    const auto runWith = [&](const Words& more) {
        Words arguments{"run",          folder.path("circuit.txt"), "--noise", folder.path("noise.json"),
                        "--observable", folder.path("sum.txt")};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return arguments;
    };
    for (const auto& [name, text] : texts) {
        fs::create_symlink(name, folder.path("soft-" + name));
        fs::create_hard_link(folder.path(name), folder.path("hard-" + name));
        for (const char* prefix : {"", "./", "soft-", "hard-"})
            requireRefused(runWith({"--state", folder.path(prefix + name)}), {tuning});
        requireRefused(runWith({"--profile", folder.path(name) + " "}), {tuning});
        requireRefused(runWith({}), {tuning, "QUEST_PROFILE=" + folder.path(name)});
    }
    requireRefused({"run", "-", "--state", "/dev/stdin"});

    // An earlier run's output is no input.
    REQUIRE(Command(runWith({"--state", folder.write("s.npy", "old")}), "", {tuning}).finish().status == 0);
    REQUIRE(folder.read("s.npy").starts_with("\x93NUMPY"));
}

TEST_CASE_METHOD(Inputs, "two outputs cannot share a file, even one that does not exist yet") {
    fs::create_symlink("out.json", folder.path("link"));
    requireRefused({"run", "-", "--state", folder.path("link"), "--profile", folder.path("./out.json")});
    requireRefused({"run", "-", "--state", "/dev/stdout"});
    requireRefused({"tune", "--output", folder.path("out.json")}, {"QUEST_PROFILE=" + folder.path("out.json")});
    REQUIRE_FALSE(fs::exists(folder.path("out.json")));
}

TEST_CASE_METHOD(Inputs, "the other commands keep their inputs too") {
    const auto profileAt = [&](const char* name) { return Words{"QUEST_PROFILE=" + folder.path(name)}; };
    for (const char* command : {"plan", "bench", "tune"})
        requireRefused({command, folder.path("circuit.txt")}, profileAt("inner.txt"));
    requireRefused({"bench", "energy", "--observable", folder.path("sum.txt")}, profileAt("sum.txt"));
    requireRefused({"tune", folder.path("circuit.txt"), "--output", folder.path("circuit.txt")});
    for (const char* command : {"env", "kernels"}) requireRefused({command}, profileAt("tuning.json"));
}

TEST_CASE("an option is never taken for another option's value") {
    for (const Words& arguments : {Words{"run", "-", "--state", "--json"},
                                   {"run", "-", "--state", "-h"},
                                   {"run", "-", "--noise", "--json"},
                                   {"run", "-", "--observable", "--gradient"},
                                   {"run", "-", "--param", "--seed=1"},
                                   {"bench", "--observable", "--csv"},
                                   {"tune", "--output", "--json"}}) {
        CAPTURE(arguments);
        const Finished finished = quest(arguments, "qubit q;");
        requireContains(finished.err, "'" + arguments.back() + "', which looks like an option");
        REQUIRE(finished.status == 2);
        REQUIRE_FALSE(fs::exists(arguments.back()));
    }
    requireContains(quest({"run", "-", "--state", "-"}, "qubit q;").err, "standard stream");
}

}  // namespace quest::test
