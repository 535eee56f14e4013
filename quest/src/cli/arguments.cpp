#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <map>

#include "cli/launcher.hpp"

namespace quest::cli {

namespace {

constexpr const char* version = "WarpQuEST " WARPQUEST_VERSION_STRING " (QuEST API " QUEST_VERSION_STRING ")";

using Text = const std::string&;

std::optional<double> decimalNumber(Text text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// Each validator returns the fault that it finds, or else nothing. CLI11 puts the flag before the message.

/// Rewrites a whole number in plain digits, because CLI11 reads 010 as 8 and refuses 1e6.
std::string toPlainDigits(std::string& text) {
    const double value = decimalNumber(text).value_or(NAN);
    if (!std::isfinite(value) || value != std::trunc(value))
        return fmt::format("expected a whole number such as 1000, but was given '{}'.", text);
    text = fmt::format("{:.0f}", value);
    return "";
}

/// CLI::PositiveNumber accepts NaN, and its message spells out the largest double.
std::string checkPositive(Text text) {
    const double value = decimalNumber(text).value_or(0);
    if (std::isnormal(value) && value > 0) return "";
    return fmt::format("expected a positive number such as 25, but was given '{}'.", text);
}

std::string checkPath(Text text) {
    return text == "-" ? "expected a file's name, and cannot use a standard stream." : "";
}

/// If a value was forgotten, CLI11 takes the next option for it. It also takes a blank value for an absent one.
void refuseMissingValue(CLI::Option& option) {
    const auto check = [placeholder = option.get_type_name()](Text text) -> std::string {
        const bool isNegativeNumber = text.find_first_of(".0123456789") == 1;
        const bool isOption = text.size() > 1 && text.front() == '-' && !isNegativeNumber;
        if (!isOption && !text.empty()) return "";
        return fmt::format("expected {} after it, but was given '{}'{}.", placeholder, text,
                           isOption ? ", which looks like an option" : "");
    };
    option.transform(CLI::Validator(check, ""));  // Unlike a check, a transform runs before the other validators.
}

template <typename Target>
CLI::Option* addNumber(CLI::App& command, const char* name, const char* help, qindex min, qindex max, Target& target) {
    return command.add_option(name, target, help)
        ->type_name("N")
        ->transform(CLI::Validator(toPlainDigits, ""))
        ->check(CLI::Range(min, max).description(""));
}

void addAssignments(CLI::App& command, const char* name, const char* subject, const char* example,
                    Assignments& target) {
    const std::string help = fmt::format("{}, such as {}; repeat for each", subject, example);
    command.add_option(name, help)->type_name("NAME=VALUE")->take_all()->each([example, &target](Text text) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos)
            throw CLI::ValidationError(
                fmt::format("expected NAME=VALUE, such as {}, but was given '{}'.", example, text));
        target.emplace_back(CLI::detail::trim_copy(text.substr(0, equals)), text.substr(equals + 1));
    });
}

void addParameters(CLI::App& command, Assignments& target) {
    addAssignments(command, "--param", "The value of an input", "theta=pi/2", target);
}

void addDevice(CLI::App& command, const char* help, int& useGpuAccel) {
    command.add_option("--device")
        ->description(help)
        ->type_name("auto|cpu|gpu")
        ->transform(CLI::IsMember({"auto", "cpu", "gpu"}, CLI::ignore_case).description(""))
        ->each([&](Text text) { useGpuAccel = text == "auto" ? -1 : static_cast<int>(text == "gpu"); });
}

/// Adds the flag for an option of setCircuitOption(). The library reads and checks the value.
CLI::Option* addRunOption(CLI::App& command, RunArguments& run, Text name, const char* placeholder, const char* help) {
    return command.add_option("--" + name)->description(help)->type_name(placeholder)->each([name, &run](Text text) {
        run.options.emplace_back(name, text);
    });
}

/// Adds the options that `run` and `plan` share.
void describeSimulation(CLI::App& command, RunArguments& run) {
    command.add_option("FILE", run.file, "OpenQASM 2 or 3; - reads standard input")->type_name("");
    addRunOption(command, run, "shots", "N", "How many times to run the circuit (default: 1024)");
    addRunOption(command, run, "seed", "S", "Makes the counts repeatable (default: random)");
    addParameters(command, run.parameters);
    addDevice(command, "With auto, the GPU is used if the run repays starting it", run.useGpuAccel);
    addRunOption(command, run, "precision", "single|double", "Single takes half the memory");
    command
        .add_option("--threads-per-block", run.threadsPerBlock,
                    "The block size of GPU kernels: a multiple of the warp size, or auto")
        ->type_name("N");
    command.add_option("--noise", run.noiseFile, "A noise model")->type_name("FILE.json")->check(checkPath);
    addRunOption(command, run, "method", "auto|density|trajectories", "How to simulate noise; auto chooses by cost");
    command
        .add_option("--observable", run.observableFiles, "Print the expectation of a Pauli sum, such as '0.5 X0 Z3'")
        ->allow_extra_args(false)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->expected(1)
        ->type_name("FILE")
        ->check(checkPath);
    command.add_option("--state", run.stateFile, "Save the state before the terminal measurements")
        ->type_name("OUT.npy")
        ->check(checkPath);
    command.add_flag("--json", run.isJson, "Print one JSON object, with every count");
}

void describeRun(CLI::App& command, RunArguments& run) {
    describeSimulation(command, run);
    command.add_flag("--gradient", run.wantsGradient, "Also print that expectation's derivative by each real input")
        ->needs("--observable");
    command.add_option("--params", run.setsFile, "Run each row of values, and print a row of results for each")
        ->type_name("FILE.csv")
        ->check(checkPath)
        ->excludes("--state");
    command.add_option("--probabilities", run.probabilities, "With --params, print these qubits' probabilities")
        ->type_name("all|Q,Q,...")
        ->needs("--params");
    addRunOption(command, run, "threads", "N", "The most CPU threads to use (default: all)");
    addRunOption(command, run, "distribute", "auto|on|off",
                 "Under MPI, divide the state among the ranks, or replicate it");
    command
        .add_option("--checkpoint", run.checkpointFile, "Save progress there, and resume from it; a stop has status 75")
        ->type_name("FILE")
        ->check(checkPath);
    addRunOption(command, run, "time-limit", "SECONDS", "Save and stop before the command has run for so long")
        ->needs("--checkpoint");
    addRunOption(command, run, "checkpoint-interval", "SECONDS", "The time between saves (default: 60 or more)")
        ->needs("--checkpoint");
    addRunOption(command, run, "checkpoint-gates", "N", "The gates between chances to save (default: 256 or more)")
        ->needs("--checkpoint");
    CLI::Option* const profile = command.add_option(
        "--profile", run.profile, "Show where the time went, or save it as .html, .json, .csv or .trace");
    profile->type_name("[FILE]")->expected(0, 1);
    command.callback([&command, &run, profile] {
        if (command.count("--independent") > 0 && command.count("--distribute") > 0 &&
            CLI::detail::to_lower(command.get_option("--distribute")->as<std::string>()) == "on")
            throw CLI::ExcludesError("--independent", "--distribute on");
        // In `--profile FILE` alone, the file is the circuit.
        if (run.file.empty() && run.profile) run.file = *std::exchange(run.profile, std::nullopt);
        if (profile->count() > 0 && run.profile.value_or("").empty()) run.profile = "1";
        if (run.file.empty()) throw CLI::RequiredError("FILE");
    });
    command.footer("Example: quest run examples/circuits/ghz.qasm --shots 10000");
}

void describePlan(CLI::App& command, PlanArguments& plan) {
    addNumber(command, "--ranks", "The ranks that share the state, a power of two (default: 1)", 1, 1 << 30,
              plan.numRanks);
    command
        .add_option("--memory-bandwidth", plan.memoryBandwidth,
                    "Of each rank (default: 100, or 2000 with --device gpu)")
        ->type_name("GB/s")
        ->check(checkPositive);
    command
        .add_option("--network-bandwidth", plan.networkBandwidth,
                    "Out of each rank (default: 25); for a state in parts, into and out of each GPU (default: 70)")
        ->type_name("GB/s")
        ->check(checkPositive);
    describeSimulation(command, plan.run);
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
    addNumber(command, "--seed", "Of the workloads' angles, pairings and states (default: 1)", 0, UINT32_MAX,
              bench.seed);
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
    command.add_option("--observable", bench.observableFile, "For energy: a Pauli sum to use instead")
        ->type_name("FILE")
        ->check(checkPath)
        ->excludes(terms);
    addNumber(command, "--shots", "For shots: how many (default: 1e6)", 1, billion, bench.numShots);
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
    command.add_option("--seconds", tune.seconds, "The time budget (default: 30)")
        ->type_name("S")
        ->check(checkPositive);
    command
        .add_option("--output", tune.outputFile, "The tuning profile to make or add to (default: quest-tuning.json)")
        ->type_name("FILE.json")
        ->check(checkPath);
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
    for (CLI::Option* const option : command.get_options())
        if (option->nonpositional() && option->get_expected_max() > 0) refuseMissingValue(*option);
    command.add_flag_callback("--independent", becomeIndependent, "Under a launcher, work alone and never start MPI");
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
