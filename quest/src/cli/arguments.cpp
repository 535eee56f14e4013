#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <map>

namespace quest::cli {

namespace {

constexpr const char* version = "WarpQuEST " WARPQUEST_VERSION_STRING " (QuEST API " QUEST_VERSION_STRING ")";

/// Always decimal, unlike CLI11's own conversion, which reads 010 as 8. It takes 1e6 for a million.
template <typename Integer>
Integer wholeNumber(std::string_view option, std::string_view text) {
    const char* const end = text.data() + text.size();
    Integer value = 0;
    int exponent = 0;
    std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), value);
    if (read.ec == std::errc() && read.ptr != end && (*read.ptr == 'e' || *read.ptr == 'E'))
        read = std::from_chars(read.ptr + 1, end, exponent);
    bool isValid = read.ec == std::errc() && read.ptr == end && exponent >= 0;
    for (; isValid && exponent > 0 && value != 0; exponent--) isValid = !__builtin_mul_overflow(value, 10, &value);
    if (!isValid)
        throw BadInput(fmt::format("{} takes a whole number such as 1000, but was given '{}'.", option, text));
    return value;
}

std::pair<std::string, std::string> nameAndValue(const char* option, const char* example, const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
        throw BadInput(fmt::format("{} takes NAME=VALUE, such as {}, but was given '{}'.", option, example, text));
    return {CLI::detail::trim_copy(text.substr(0, equals)), text.substr(equals + 1)};
}

/// CLI11 takes the next word for an option's value, even if the value was forgotten and that word is another option.
void checkIsNoOption(std::string_view option, std::string_view placeholder, std::string_view text) {
    const bool isNegativeNumber = text.find_first_of(".0123456789") == 1;
    if (text.size() > 1 && text.front() == '-' && !isNegativeNumber)
        throw BadInput(fmt::format("{} needs {} after it, but was given '{}', which looks like an option.", option,
                                   placeholder, text));
}

CLI::Option* addOption(CLI::App& command, const char* name, const char* placeholder, const char* help,
                       const std::function<void(std::string)>& take) {
    return command.add_option(name)->description(help)->type_name(placeholder)->each([=](const std::string& text) {
        checkIsNoOption(name, placeholder, text);
        take(text);
    });
}

template <typename Target>
CLI::Option* addPath(CLI::App& command, const char* name, const char* placeholder, const char* help, Target& target) {
    return addOption(command, name, placeholder, help, [=, &target](const std::string& text) {
        if (text == "-") throw BadInput(fmt::format("{} takes a file's name, and cannot use a standard stream.", name));
        target = text;
    });
}

template <typename Choice, typename Target>
void addChoice(CLI::App& command, const char* name, const char* placeholder, const char* help,
               const std::map<std::string, Choice>& choices, Target& target) {
    addOption(command, name, placeholder, help, [=, &target](const std::string& text) {
        const auto found = choices.find(CLI::detail::to_lower(text));
        if (found == choices.end())
            throw BadInput(fmt::format("{} takes {}, but was given '{}'.", name, placeholder, text));
        target = found->second;
    });
}

template <typename Integer, typename Target>
CLI::Option* addNumber(CLI::App& command, const char* name, const char* help, Integer min, Integer max,
                       Target& target) {
    return addOption(command, name, "N", help, [=, &target](const std::string& text) {
        const auto value = wholeNumber<Integer>(name, text);
        if (value < min || value > max)
            throw BadInput(fmt::format("{} takes from {} to {}, but was given {}.", name, min, max, value));
        target = value;
    });
}

using Assignments = std::vector<std::pair<std::string, std::string>>;

void addAssignments(CLI::App& command, const char* name, const char* subject, const char* example,
                    Assignments& target) {
    const std::string help = fmt::format("{}, such as {}; repeat for each", subject, example);
    command.add_option(name, help)->type_name("NAME=VALUE")->take_all()->each([=, &target](const std::string& text) {
        checkIsNoOption(name, "NAME=VALUE", text);
        target.push_back(nameAndValue(name, example, text));
    });
}

void addParameters(CLI::App& command, Assignments& target) {
    addAssignments(command, "--param", "The value of an input", "theta=pi/2", target);
}

void addDevice(CLI::App& command, const char* help, int& useGpuAccel) {
    addChoice<int>(command, "--device", "auto|cpu|gpu", help, {{"auto", -1}, {"cpu", 0}, {"gpu", 1}}, useGpuAccel);
}

using Text = const std::string&;

/// The options that `run` and `plan` share.
void describeJob(CLI::App& command, RunArguments& run) {
    command.add_option("FILE", run.file, "OpenQASM 2 or 3; - reads standard input")->type_name("");
    addOption(command, "--shots", "N", "How many times to run the circuit (default: 1024)",
              [&](Text text) { run.numShots = wholeNumber<qindex>("--shots", text); });
    addOption(command, "--seed", "S", "Makes the counts repeatable (default: random)",
              [&](Text text) { run.seed = wholeNumber<std::uint64_t>("--seed", text); });
    addParameters(command, run.parameters);
    addDevice(command, "With auto, the GPU runs the jobs that repay starting it", run.useGpuAccel);
    addChoice<int>(command, "--precision", "single|double", "Single takes half the memory",
                   {{"single", 32}, {"double", 64}}, run.numRealBits);
    addOption(command, "--threads-per-block", "N",
              "The block size of GPU kernels: a multiple of the warp size, or auto",
              [&](Text text) { run.threadsPerBlock = text; });
    addPath(command, "--noise", "FILE.json", "A noise model", run.noiseFile);
    addChoice<CircuitMethod>(command, "--method", "auto|density|trajectories",
                             "How to simulate noise; auto chooses by cost",
                             {{"auto", CIRCUIT_METHOD_AUTO},
                              {"density", CIRCUIT_METHOD_DENSITY},
                              {"trajectories", CIRCUIT_METHOD_TRAJECTORIES}},
                             run.method);
    addPath(command, "--observable", "FILE", "Print the expectation of a Pauli sum, such as '0.5 X0 Z3'",
            run.observableFile);
    addPath(command, "--state", "OUT.npy", "Save the state before the terminal measurements", run.stateFile);
    command.add_flag("--json", run.isJson, "Print one JSON object, with every count");
}

void describeRun(CLI::App& command, RunArguments& run) {
    describeJob(command, run);
    command.add_flag("--gradient", run.wantsGradient, "Also print that expectation's derivative by each real input")
        ->needs("--observable");
    addChoice<int>(command, "--distribute", "auto|on|off",
                   "Under MPI, divide the state among the ranks, or replicate it",
                   {{"auto", -1}, {"on", 1}, {"off", 0}}, run.useDistrib);
    CLI::Option* const profile = addOption(command, "--profile", "[FILE]",
                                           "Show where the time went, or save it as .html, .json, .csv or .trace",
                                           [&](Text text) { run.profile = text; });
    profile->expected(0, 1);
    command.callback([&run, profile] {
        // In `--profile FILE` alone, the file is the circuit.
        if (run.file.empty() && run.profile) run.file = *std::exchange(run.profile, std::nullopt);
        if (profile->count() > 0 && run.profile.value_or("").empty()) run.profile = "1";
        if (run.file.empty()) throw CLI::RequiredError("FILE");
    });
    command.footer("Example: quest run examples/circuits/ghz.qasm --shots 10000");
}

double positiveNumber(std::string_view option, std::string_view unit, std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isnormal(value) || value < 0)
        throw BadInput(
            fmt::format("{} takes a positive number of {}, such as 25, but was given '{}'.", option, unit, text));
    return value;
}

void describePlan(CLI::App& command, PlanArguments& plan) {
    addOption(command, "--ranks", "N", "The ranks that share the state, a power of two (default: 1)",
              [&](Text text) { plan.numRanks = wholeNumber<int>("--ranks", text); });
    addOption(command, "--memory-bandwidth", "GB/s", "Of each rank (default: 100, or 2000 with --device gpu)",
              [&](Text text) { plan.memoryBandwidth = positiveNumber("--memory-bandwidth", "GB/s", text); });
    addOption(command, "--network-bandwidth", "GB/s", "Out of each rank (default: 25)",
              [&](Text text) { plan.networkBandwidth = positiveNumber("--network-bandwidth", "GB/s", text); });
    describeJob(command, plan.run);
    command.get_option("FILE")->required();
    command.footer("Example: quest plan examples/circuits/ghz.qasm --ranks 4");
}

void describeBench(CLI::App& command, BenchArguments& bench) {
    constexpr int billion = 1'000'000'000;
    command
        .add_option("WORKLOAD", bench.names,
                    "An OpenQASM file; energy; shots; or by default each of qft, grid, volume, qaoa, heisenberg, "
                    "ansatz and adder")
        ->type_name("");
    addNumber(command, "--qubits", "The size of the workloads (default: 20, or 14 in a latency sweep)", 4, 62,
              bench.numQubits);
    addNumber(command, "--runs", "How often to time each (default: 3)", 1, billion, bench.numRuns);
    addNumber<std::uint32_t>(command, "--seed", "Of the workloads' angles, pairings and states (default: 1)", 0,
                             UINT32_MAX, bench.seed);
    addDevice(command, "With auto, as createQureg chooses", bench.useGpuAccel);
    addAssignments(command, "--set", "A setting", "execution=eager", bench.settings);
    addAssignments(command, "--sweep", "A setting's values to time in turn", "gpu_tile_qubits=auto,10..13",
                   bench.sweeps);
    addParameters(command, bench.parameters);
    command.add_flag("--noisy", bench.isNoisy, "Use a density matrix, depolarised after each two-qubit gate");
    command.add_flag("--single", bench.isSingle, "Use a single-precision register");
    CLI::Option* const terms =
        addNumber(command, "--terms", "For energy: the size of a sum like a molecule's (default: 2000)", 1,
                  billion / 10, bench.numTerms);
    addPath(command, "--observable", "FILE", "For energy: a Pauli sum to use instead", bench.observableFile)
        ->excludes(terms);
    addNumber<qindex>(command, "--shots", "For shots: how many (default: 1e6)", 1, billion, bench.numShots);
    command
        .add_flag("--latency-sweep", bench.sweepsLatency, "Time eager and deferred execution against launch latency")
        ->excludes("--sweep");
    CLI::Option* const json = command.add_flag("--json", bench.isJson, "Print JSON");
    CLI::Option* const csv = command.add_flag("--csv", bench.isCsv, "Print CSV")->excludes(json);
    command.add_flag("--qasm", bench.printsQasm, "Print the circuits instead of running them")->excludes(json, csv);
    command.footer("Example: quest bench --qubits 24 qft grid");
}

void describeTune(CLI::App& command, TuneArguments& tune) {
    CLI::Option* const file =
        command.add_option("FILE", tune.file, "An OpenQASM file to tune on, in place of the built-in workloads")
            ->type_name("");
    addOption(command, "--seconds", "S", "The time budget (default: 30)",
              [&](Text text) { tune.seconds = positiveNumber("--seconds", "seconds", text); });
    addPath(command, "--output", "FILE.json", "The profile to make or add to (default: quest-tuning.json)",
            tune.outputFile);
    addNumber(command, "--qubits", "The size to tune (default: the file's, or up to three sizes)", 4, 62,
              tune.numQubits);
    addDevice(command, "With auto, the GPU if there is one", tune.useGpuAccel);
    addParameters(command, tune.parameters);
    command.get_option("--param")->needs(file);
    command.add_flag("--single", tune.isSingle, "Tune single-precision registers");
    command.add_flag("--json", tune.isJson, "Print one JSON object");
    command.footer("Example: quest tune --seconds 60 --output machine.json");
}

void describeKernels(CLI::App& command, KernelsArguments& kernels) {
    addNumber(command, "--qubits", "The size of the registers that the kernels are tried on (default: 14)", 12, 62,
              kernels.numQubits);
    addDevice(command, "With auto, the GPU if there is one", kernels.useGpuAccel);
    command.add_flag("--json", kernels.isJson, "Print JSON, with every attribute");
}

void describeEnv(CLI::App& command, EnvArguments& env) {
    command.add_flag("--json", env.isJson, "Print one JSON object");
}

void addVersionFlag(CLI::App& command) { command.set_version_flag("--version", version, "Print the version and exit"); }

/// Each command's arguments, which stay in place while its options fill them.
using Commands = std::map<const CLI::App*, Arguments>;

template <typename Own>
void addCommand(CLI::App& app, Commands& commands, const char* name, const char* help,
                void (*describe)(CLI::App&, Own&)) {
    CLI::App& command = *app.add_subcommand(name, help);
    describe(command, commands[&command].emplace<Own>());
    addVersionFlag(command);
}

}  // namespace

Arguments parseArguments(int argc, const char* const* argv) {
    constexpr int helpColumn = 40;
    CLI::App app("Simulates quantum circuits on GPUs and CPUs.", "quest");
    app.get_formatter()->column_width(helpColumn);
    app.require_subcommand(0, 1);

    Commands commands;
    addCommand(app, commands, "run", "Run an OpenQASM file and print its counts", describeRun);
    addCommand(app, commands, "plan", "Count what a run on many ranks would cost, with no state", describePlan);
    addCommand(app, commands, "bench", "Time workloads, and compare them with the roofline", describeBench);
    addCommand(app, commands, "tune", "Find the fastest settings for this machine, and save them", describeTune);
    addCommand(app, commands, "kernels", "List the kernels and their attributes", describeKernels);
    addCommand(app, commands, "env", "Report the build, the hardware and the settings", describeEnv);
    addVersionFlag(app);

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return Answered{};
    } catch (const CLI::ParseError& error) {
        const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
        throw BadInput(fmt::format("{}\nSee 'quest {}--help'.", error.what(), command));
    }
    if (!app.get_subcommands().empty()) return commands.at(app.get_subcommands()[0]);
    throw BadInput("A command is needed, as in 'quest run FILE'.\nSee 'quest --help'.");
}

}  // namespace quest::cli
