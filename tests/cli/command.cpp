#include <algorithm>
#include <catch2/catch.hpp>
#include <complex>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "process.hpp"

namespace quest::test {

namespace {

using Arguments = std::vector<std::string>;
using Json = nlohmann::json;

std::string example(const std::string& name) { return QUEST_SOURCE_DIR "/examples/circuits/" + name; }

Json jsonOf(Arguments arguments, const std::string& input = "") {
    arguments.emplace_back("--json");
    const Finished finished = quest(arguments, input);
    REQUIRE(finished.err.empty());
    REQUIRE(finished.status == 0);
    return Json::parse(finished.out);
}

void requireBadInput(const Arguments& arguments, const std::string& cause, const std::string& input = "") {
    CAPTURE(arguments);
    const Finished finished = quest(arguments, input);
    requireContains(finished.err, cause);
    REQUIRE(finished.status == 2);
    REQUIRE(finished.out.empty());
}

template <typename T>
std::vector<std::complex<T>> amplitudesIn(const std::string& file, const std::string& description) {
    constexpr std::size_t headerBytes = 128;
    REQUIRE(file.substr(0, 10) == std::string("\x93NUMPY\x01\x00\x76\x00", 10));
    requireContains(file.substr(0, headerBytes), description);
    std::vector<std::complex<T>> amps((file.size() - headerBytes) / sizeof(std::complex<T>));
    std::memcpy(static_cast<void*>(amps.data()), &file[headerBytes], file.size() - headerBytes);
    return amps;
}

std::ptrdiff_t numFilesIn(const ScratchDirectory& folder) {
    return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

}  // namespace

TEST_CASE("the summary has a histogram of the top outcomes") {
    const Finished ghz = quest({"run", example("ghz.qasm"), "--seed", "7"});
    REQUIRE(ghz.status == 0);
    for (const char* part :
         {"20 qubits, 20 gates, 1024 shots", "  00000000000000000000  ", "  11111111111111111111  ", "#", "seed 7"})
        requireContains(ghz.out, part);
    requireContains(quest({"run", "-", "--shots", "1e4"}, "qubit[5] q; h q;").out, "and 16 other outcomes");
}

TEST_CASE("a gradient is printed by the names of the variables") {
    const ScratchDirectory folder;
    const std::string observable = folder.write("z.txt", "2 [Z0]\n");
    const std::string circuit = "input float t; input array[angle, 2] w; qubit q; U(3 * t + w[1], 0, 0) q;";
    const Arguments arguments{"run",     "-",      "--observable", observable, "--gradient",
                              "--param", "t=0.25", "--param",      "w={0, 1}"};
    const Json found = jsonOf(arguments, circuit);
    REQUIRE(found["expectation"].get<double>() == Approx(2 * std::cos(1.75)));
    REQUIRE(found["gradient"].size() == 3);
    REQUIRE(found["gradient"]["t"].get<double>() == Approx(-6 * std::sin(1.75)));
    REQUIRE(found["gradient"]["w[0]"] == 0);
    requireContains(quest(arguments, circuit).out, "Gradient:\n  t     -5.9039");

    requireBadInput(arguments, "through a reset", circuit + " reset q;");
    requireBadInput({"run", "-", "--gradient"}, "--observable", circuit);
    requireBadInput({"run", example("bell.qasm"), "--observable", observable, "--gradient"}, "a real input");
}

TEST_CASE("a circuit too wide for counts still gives its expectation and gradient") {
    const ScratchDirectory folder;
    const std::string circuit =
        "include \"stdgates.inc\"; input float g; qubit[101] q; h q; for int k in [0:100] for int d in {1, 10, 37} "
        "rzz(g) q[k], q[(k + d) % 101]; rx(0.5) q;";
    // Each vertex has six edges, and no edge is in a triangle.
    const double factor = std::sin(1.0);
    const double expected = factor * std::sin(0.3) * std::pow(std::cos(0.3), 5);
    const double slope =
        factor * (std::pow(std::cos(0.3), 6) - (5 * std::pow(std::sin(0.3) * std::pow(std::cos(0.3), 2), 2)));
    const std::string observable = folder.write("zz.txt", "1 Z0 Z100\n");
    const Arguments arguments{"run", "-", "--observable", observable, "--gradient", "--param", "g=0.3"};
    const Json found = jsonOf(arguments, circuit);
    REQUIRE(found["counts"].empty());
    REQUIRE(found["shots"] == 0);
    REQUIRE(found["expectation"].get<double>() == Approx(expected).epsilon(1e-4));
    REQUIRE(found["gradient"]["g"].get<double>() == Approx(slope).epsilon(1e-4));
    requireContains(quest(arguments, circuit).out, "no counts");

    const Arguments sets{"run", "-", "--observable", observable, "--params", folder.write("g.csv", "g\n0\n0.3\n")};
    requireContains(quest(sets, circuit).out, std::to_string(expected).substr(0, 6));
    requireBadInput({"run", "-", "--param", "g=0.3", "--method", "density"}, "qubits", circuit);
    const Json plan = jsonOf({"plan", "-", "--param", "g=0.3"}, circuit);
    REQUIRE(plan["qubits"] == 101);
    REQUIRE(plan["simulatedQubits"] < 50);
}

TEST_CASE("the JSON object has the counts and what made them") {
    const Json first = jsonOf({"run", example("bell.qasm"), "--shots", "010"});
    REQUIRE(first["counts"].value("00", 0) + first["counts"].value("11", 0) == 10);
    REQUIRE(first["deployment"] == Json{{"device", "cpu"}, {"threads", 1}, {"ranks", 1}});
    REQUIRE(first["timings"]["total"] >= first["timings"]["parse"]);

    const Arguments many{"run", "-", "--shots", "20000", "--threads-per-block", "256", "--precision", "single"};
    const Json random = jsonOf(many, "qubit[14] q; h q;");
    REQUIRE(random["counts"].size() > 10000);
    REQUIRE(random["precision"] == "single");
    REQUIRE(random["settings"]["QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK"]["value"] == "256");
    Arguments again = many;
    again.insert(again.end(), {"--seed", random["seed"].dump()});
    REQUIRE(jsonOf(again, "qubit[14] q; h q;")["counts"] == random["counts"]);
}

TEST_CASE("a file's name stays text in JSON") {
    const ScratchDirectory folder;
    const std::string name = "a\", \"counts\": \\\n<é>";
    REQUIRE(jsonOf({"run", folder.write(name, "qubit q;")})["file"] == folder.path(name));
    REQUIRE(jsonOf({"run", folder.write("\xff", "qubit q;")})["file"] == folder.path("\ufffd"));
}

TEST_CASE("the examples run as their comments say") {
    const Json teleported = jsonOf({"run", "--param", "theta=pi", example("teleport.qasm"), "--seed", "1"});
    REQUIRE(teleported["histories"] == 4);
    for (const auto& [outcome, count] : teleported["counts"].items()) REQUIRE(outcome.starts_with("1 "));

    const Arguments chsh{"run", example("bell.qasm"), "--observable", example("chsh.txt")};
    REQUIRE(jsonOf(chsh)["expectation"].get<double>() == Approx(2 * std::sqrt(2.0)));
    requireContains(quest(chsh).out, "Expectation: 2.82842");

    for (const char* method : {"density", "trajectories"}) {
        const Json noisy =
            jsonOf({"run", example("bell.qasm"), "--noise", example("noise.json"), "--method", method, "--seed", "1"});
        REQUIRE(noisy["method"] == method);
        REQUIRE(noisy["noiseRuleUses"] == Json{1, 1, 2, 2});
        REQUIRE(noisy["counts"].size() == 4);
    }
}

TEST_CASE("the state is saved in NumPy's format") {
    const ScratchDirectory folder;
    const auto saved = [&](const char* precision, const char* method) {
        jsonOf({"run", "-", "--state", folder.path("s.npy"), "--precision", precision, "--method", method},
               "qubit[2] q; sx q[0]; swap q[0], q[1]; bit[2] c = measure q;");
        return folder.read("s.npy");
    };
    REQUIRE(amplitudesIn<double>(saved("double", "auto"), "c16', 'fortran_order': False, 'shape': (4,)") ==
            std::vector<std::complex<double>>{{0.5, 0.5}, 0, {0.5, -0.5}, 0});
    const auto density = amplitudesIn<float>(saved("single", "density"), "c8', 'fortran_order': True, 'shape': (4, 4)");
    REQUIRE(density.size() == 16);
    REQUIRE(density[2] == std::complex<float>(0, -0.5));
    REQUIRE(numFilesIn(folder) == 1);
}

TEST_CASE("bad input exits with status 2, its position and its cause") {
    const ScratchDirectory folder;
    const std::string bell = example("bell.qasm");
    const Finished finished = quest({"run", "-"}, "qubit q;\nh r;\n");
    REQUIRE(finished.status == 2);
    REQUIRE(finished.err == "<stdin>:2:3: error: 'r' is not declared\n    h r;\n      ^\n");

    requireBadInput({"run", bell, "--noise", folder.write("n.json", "{\n\"noise\": 1}")},
                    "n.json:/noise: error: expected a list of rules");
    requireBadInput({"run", bell, "--observable", folder.write("o.txt", "1 Z0\n1 Q1\n")}, "o.txt:2:3: error: ");
    requireBadInput({"run", bell, "--observable", folder.path("o.txt")}, "\n    1 Q1\n      ^");
    requireBadInput({"run", folder.path("absent.qasm")}, "absent.qasm");
    requireBadInput({"run", folder.path()}, "directory");
    requireBadInput({"run", bell, "--state", folder.path("absent/s.npy")}, "absent/s.npy");
    requireBadInput({"run", bell, "--param", "theta"}, "NAME=VALUE");
    requireBadInput({"run", bell, "--param", "theta=1"}, "no input named 'theta'");
    requireBadInput({"run", bell, "--device", "tpu"}, "--device: tpu not in {auto,cpu,gpu}");
    requireBadInput({"run", bell, "--threads-per-block", "48"}, "64");
    requireBadInput({"run", bell, "--seed", "-1"}, "'-1'");
    for (const char* shots : {"0", "-5", "1.5", "ten", "1e30", "99999999999999999999"})
        requireBadInput({"run", bell, "--shots", shots}, shots);
    requireBadInput({"run", bell, "--colour"}, "--colour");
    requireBadInput({"run"}, "FILE");
    requireBadInput({}, "quest run");
}

TEST_CASE("help, the version and the environment are reported") {
    for (Arguments arguments : {Arguments{}, {"run"}, {"env"}}) {
        arguments.emplace_back("--version");
        REQUIRE(quest(arguments).out.starts_with("WarpQuEST "));
        arguments.back() = "--help";
        const Finished help = quest(arguments);
        REQUIRE(help.status == 0);
        requireContains(help.out, "Usage");
    }
    requireContains(quest({"env"}).out, "QUEST_EXECUTION");
    const Json env = jsonOf({"env"});
    REQUIRE(env["deployment"]["threads"] >= 1);
    if (env["deployment"]["device"] == "gpu")
        REQUIRE(jsonOf({"run", example("bell.qasm"), "--device", "gpu"})["deployment"]["device"] == "gpu");
    else
        requireBadInput({"run", example("bell.qasm"), "--device", "gpu"}, "GPU");
}

TEST_CASE("Ctrl-C ends a run before its next kernel, and keeps the old file", "[signals]") {
    const ScratchDirectory folder;
    Command command({"run", "-", "--device", "cpu", "--state", folder.write("s.npy", "old")},
                    "qubit[24] q; for int k in [1:20] { rx(k) q; cx q[0:11], q[12:23]; }", stoppingVariables());
    for (int launch = 0; launch < 3; launch++) REQUIRE(command.step());
    command.signal(SIGINT);
    REQUIRE_FALSE(command.step());
    REQUIRE(command.finish().status == 128 + SIGINT);
    REQUIRE(numFilesIn(folder) == 1);
    REQUIRE(folder.read("s.npy") == "old");
}

TEST_CASE("a signal while the state is being written keeps the old file, and leaves no partial one", "[signals]") {
    const int signal = GENERATE(SIGINT, SIGTERM, SIGHUP);
    const ScratchDirectory folder;
    // A state of this size is copied to the file in four pieces.
    Command command({"run", "-", "--device", "cpu", "--precision", "single", "--state", folder.write("s.npy", "old")},
                    "qubit[22] q;", stoppingVariables());
    const auto isPartial = [](const std::filesystem::directory_entry& file) {
        return file.path().filename() != "s.npy" && file.file_size() > 0;
    };
    while (std::ranges::none_of(std::filesystem::directory_iterator(folder.path()), isPartial)) REQUIRE(command.step());
    command.signal(signal);
    REQUIRE_FALSE(command.step());
    REQUIRE(command.finish().status == 128 + signal);
    REQUIRE(numFilesIn(folder) == 1);
    REQUIRE(folder.read("s.npy") == "old");
}

}  // namespace quest::test
