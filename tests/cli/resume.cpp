// `quest run --checkpoint`: runs that are stopped or killed, and then resumed.
#include <catch2/catch.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "process.hpp"

namespace quest::test {

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Strings = std::vector<std::string>;

constexpr int stopped = 75;
constexpr const char* fixtures = QUEST_SOURCE_DIR "/tests/fixtures/resume";

Strings operator+(Strings first, const Strings& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

struct Job {
    Strings arguments{"run", "--json", "--device", "cpu", "--precision", "double"};
    Strings variables;

    /// Takes a line of jobs.txt.
    explicit Job(const std::string& line) {
        std::istringstream words(line);
        for (std::string word; words >> word;)
            (word.starts_with("QUEST_") ? variables : arguments)
                .push_back(word[0] == '@' ? fixtures + word.substr(1) : word);
    }

    [[nodiscard]] Finished run(const Strings& more) const { return Command(arguments + more, "", variables).finish(); }
};

Strings linesOfJobs() {
    std::ifstream file(std::string(fixtures) + "/jobs.txt");
    Strings lines;
    for (std::string line; std::getline(file, line);)
        if (line[0] != '#') lines.push_back(line + " --seed 5");
    REQUIRE(lines.size() > 10);
    return lines;
}

Job longJob() { return Job("@/long.qasm --param a=0.3 --param b=1"); }

/// Counts must be equal, and reals equal but for rounding.
void requireSameResults(const Finished& resumed, const Finished& unbroken) {
    INFO(resumed.err);
    REQUIRE(resumed.status == 0);
    const auto resultsOf = [](const Finished& finished) {
        Json all = Json::parse(finished.out);
        for (const char* key : {"timings", "deployment", "settings"}) all.erase(key);
        return all.flatten();
    };
    const Json found = resultsOf(resumed);
    const Json expected = resultsOf(unbroken);
    REQUIRE(found.size() == expected.size());
    for (const auto& item : expected.items()) {
        CAPTURE(item.key());
        if (item.value().is_number_float())
            REQUIRE(found.at(item.key()).get<double>() == Approx(item.value().get<double>()).epsilon(0).margin(1e-10));
        else
            REQUIRE(found.at(item.key()) == item.value());
    }
}

/// With these, the command stops at its first chance.
Strings briefly(const std::string& path) {
    return {"--checkpoint", path, "--time-limit", "0", "--checkpoint-gates", "45"};
}

}  // namespace

TEST_CASE("a run that stops at every chance ends with the results of an unbroken one", "[resume]") {
    for (const std::string& line : linesOfJobs()) {
        CAPTURE(line);
        const Job job(line);
        const ScratchDirectory folder;
        int numStops = 0;
        Finished latest = job.run(briefly(folder.path("saved")));
        for (; latest.status == stopped; latest = job.run(briefly(folder.path("saved")))) {
            REQUIRE(latest.out.empty());
            REQUIRE(++numStops < 200);
        }
        requireSameResults(latest, job.run({}));
        CHECK(numStops >= 3);
        CHECK(fs::is_empty(folder.path()));
    }
}

TEST_CASE("a run that is killed at random moments ends with the results of an unbroken one", "[resume]") {
    std::mt19937 random(1);
    int numKills = 0;
    for (const std::string& line : linesOfJobs()) {
        CAPTURE(line);
        const Job job(line);
        const ScratchDirectory folder;
        const Strings saving{
            "--checkpoint", folder.path("saved"), "--checkpoint-interval", "0", "--checkpoint-gates", "45"};
        Finished latest;
        // The moments are launches of kernels and copies, some of which are within a save.
        for (unsigned maxLaunches = 8; latest.status != 0; maxLaunches += maxLaunches / 4) {
            Command command(job.arguments + saving, "", job.variables + stoppingVariables());
            const int signal = std::array{SIGKILL, SIGKILL, SIGTERM, SIGUSR1}.at(random() % 4);
            for (auto k = 1 + (random() % maxLaunches); k > 0 && command.step();) k--;
            command.signal(signal);
            latest = command.finish();
            INFO(latest.err);
            if (latest.status == 0) break;
            REQUIRE(latest.status == (signal == SIGKILL ? 128 + SIGKILL : stopped));
            REQUIRE(std::distance(fs::directory_iterator(folder.path()), {}) <= 2);
            numKills++;
        }
        requireSameResults(latest, job.run({}));
        CHECK(fs::is_empty(folder.path()));
    }
    CHECK(numKills > 50);
}

TEST_CASE("a run without a seed keeps the one that it drew, and writes the same state", "[resume]") {
    const ScratchDirectory folder;
    const Job job("@/monitored.qasm --param a=0.3 --param b=1 --shots 1 --state " + folder.path("state.npy"));
    Finished latest = job.run(briefly(folder.path("saved")));
    REQUIRE(latest.status == stopped);
    REQUIRE_FALSE(fs::exists(folder.path("state.npy")));
    while (latest.status == stopped) latest = job.run(briefly(folder.path("saved")));
    const std::string resumed = folder.read("state.npy");
    requireSameResults(latest, job.run({"--seed", Json::parse(latest.out)["seed"].dump()}));
    const std::string unbroken = folder.read("state.npy");
    REQUIRE(resumed.size() == unbroken.size());
    for (std::size_t k = 128; k < resumed.size(); k += sizeof(double)) {
        std::array<double, 2> parts{};
        resumed.copy(reinterpret_cast<char*>(parts.data()), sizeof(double), k);
        unbroken.copy(reinterpret_cast<char*>(&parts[1]), sizeof(double), k);
        CHECK(parts[0] == Approx(parts[1]).margin(1e-12));
    }
}

TEST_CASE("a checkpoint that is damaged or another run's is refused, and left alone", "[resume]") {
    const ScratchDirectory folder;
    const std::string path = folder.path("saved");
    REQUIRE(longJob().run(briefly(path)).status == stopped);
    const std::string whole = folder.read("saved");
    const auto requireRefused = [&](const Job& job, const std::string& bytes, const std::string& cause) {
        const Finished finished = job.run(briefly(folder.write("saved", bytes)));
        CHECK(finished.status == 2);
        requireContains(finished.err, cause);
        CHECK((folder.read("saved") == bytes));
    };
    for (const char* line :
         {"@/parts.qasm --param a=0.3 --param b=1", "@/long.qasm --param a=0.31 --param b=1",
          "@/long.qasm --param a=0.3 --param b=1 --shots 9", "@/long.qasm --param a=0.3 --param b=1 --seed 1",
          "@/long.qasm --param a=0.3 --param b=1 --noise @/noise.json", "@/long.qasm --params @/few.csv"})
        requireRefused(Job(line), whole, "from another circuit");
    requireRefused(Job("QUEST_LIVE_QUBITS=on @/long.qasm --param a=0.3 --param b=1"), whole, "in another way");
    for (std::size_t k = 0; k < whole.size(); k += 37) {
        CAPTURE(k);
        requireRefused(longJob(), whole.substr(0, k), "damaged");
        requireRefused(longJob(), std::string(whole).replace(k, 1, 1, static_cast<char>(whole[k] ^ 1)), "damaged");
    }
    requireRefused(longJob(), whole + "\n", "damaged");
}

TEST_CASE("the options of a checkpoint are checked before any work", "[resume]") {
    const ScratchDirectory folder;
    const auto requireRefused = [](const Strings& arguments, const std::string& cause) {
        const Finished finished = longJob().run(arguments);
        CHECK(finished.status == 2);
        requireContains(finished.err, cause);
    };
    requireRefused({"--time-limit", "5"}, "--checkpoint");
    requireRefused({"--checkpoint", folder.path("saved"), "--time-limit", "1:30"}, "--time-limit takes a number");
    requireRefused({"--checkpoint", folder.path("absent/saved")}, "Cannot write");
    requireRefused({"--checkpoint", folder.path()}, "directory");
    requireRefused({"--checkpoint", folder.path("same"), "--state", folder.path("same")}, "same file");
}

TEST_CASE("checkpoints of runs in version 1 resume", "[resume]") {
    const auto [line, file] = GENERATE(table<std::string, std::string>(
        {{"@/monitored.qasm --param a=0.3 --param b=1 --shots 40 --seed 5", "shots_v1.bin"},
         {"@/long.qasm --params @/few.csv --observable @/observable.txt --gradient", "gradient_v1.bin"}}));
    const ScratchDirectory folder;
    fs::copy_file(fs::path(fixtures) / file, folder.path("saved"));
    requireSameResults(Job(line).run({"--checkpoint", folder.path("saved")}), Job(line).run({}));
}

}  // namespace quest::test
