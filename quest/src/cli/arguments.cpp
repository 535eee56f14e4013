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
    std::from_chars_result read = std::from_chars(text.data(), end, value);
    if (read.ec == std::errc() && read.ptr != end && (*read.ptr == 'e' || *read.ptr == 'E'))
        read = std::from_chars(read.ptr + 1, end, exponent);
    bool isValid = read.ec == std::errc() && read.ptr == end && exponent >= 0;
    for (; isValid && exponent > 0 && value != 0; exponent--) isValid = !__builtin_mul_overflow(value, 10, &value);
    if (!isValid)
        throw BadInput(fmt::format("{} takes a whole number such as 1000, but was given '{}'.", option, text));
    return value;
}

std::pair<std::string, std::string> nameAndValue(const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
        throw BadInput(fmt::format("--param takes NAME=VALUE, such as theta=pi/2, but was given '{}'.", text));
    return {CLI::detail::trim_copy(text.substr(0, equals)), text.substr(equals + 1)};
}

template <typename Take>
CLI::Option* addOption(CLI::App& command, const char* name, const char* placeholder, const char* help, Take take) {
    return command.add_option_function<std::string>(name, take, help)->type_name(placeholder);
}

template <typename Choice, typename Target>
void addChoice(CLI::App& command, const char* name, const char* placeholder, const char* help,
               std::map<std::string, Choice> choices, Target& target) {
    addOption(command, name, placeholder, help, [=, &target](const std::string& text) {
        const auto found = choices.find(CLI::detail::to_lower(text));
        if (found == choices.end())
            throw BadInput(fmt::format("{} takes {}, but was given '{}'.", name, placeholder, text));
        target = found->second;
    });
}

using Text = const std::string&;

/// The options that `run` and `plan` share.
void describeJob(CLI::App& command, RunArguments& run) {
    command.add_option("FILE", run.file, "OpenQASM 2 or 3; - reads standard input")->required()->type_name("");
    addOption(command, "--shots", "N", "How many times to run the circuit (default: 1024)",
              [&](Text text) { run.numShots = wholeNumber<qindex>("--shots", text); });
    addOption(command, "--seed", "S", "Makes the counts repeatable (default: random)",
              [&](Text text) { run.seed = wholeNumber<std::uint64_t>("--seed", text); });
    command.add_option("--param", "The value of an input, such as theta=pi/2; repeat for each")
        ->type_name("NAME=VALUE")
        ->take_all()
        ->each([&](Text text) { run.parameters.push_back(nameAndValue(text)); });
    addChoice<int>(command, "--device", "auto|cpu|gpu", "With auto, the GPU runs the jobs that repay starting it",
                   {{"auto", -1}, {"cpu", 0}, {"gpu", 1}}, run.useGpuAccel);
    addChoice<int>(command, "--precision", "single|double", "Single takes half the memory",
                   {{"single", 32}, {"double", 64}}, run.numRealBits);
    addOption(command, "--threads-per-block", "N",
              "The block size of GPU kernels: a multiple of the warp size, or auto",
              [&](Text text) { run.threadsPerBlock = text; });
    addOption(command, "--noise", "FILE.json", "A noise model", [&](Text text) { run.noiseFile = text; });
    addChoice<CircuitMethod>(command, "--method", "auto|density|trajectories",
                             "How to simulate noise; auto chooses by cost",
                             {{"auto", CIRCUIT_METHOD_AUTO},
                              {"density", CIRCUIT_METHOD_DENSITY},
                              {"trajectories", CIRCUIT_METHOD_TRAJECTORIES}},
                             run.method);
    addOption(command, "--observable", "FILE", "Print the expectation of a Pauli sum, such as '0.5 X0 Z3'",
              [&](Text text) { run.observableFile = text; });
    addOption(command, "--state", "OUT.npy", "Save the state before the terminal measurements",
              [&](Text text) { run.stateFile = text; });
    command.add_flag("--json", run.isJson, "Print one JSON object, with every count");
}

void describeRun(CLI::App& command, RunArguments& run) {
    describeJob(command, run);
    addChoice<int>(command, "--distribute", "auto|on|off",
                   "Under MPI, divide the state among the ranks, or replicate it",
                   {{"auto", -1}, {"on", 1}, {"off", 0}}, run.useDistrib);
    command.footer("Example: quest run examples/circuits/ghz.qasm --shots 10000");
}

double bandwidth(std::string_view option, std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isnormal(value) || value < 0)
        throw BadInput(
            fmt::format("{} takes a positive number of GB/s, such as 25, but was given '{}'.", option, text));
    return value;
}

void describePlan(CLI::App& command, PlanArguments& plan) {
    addOption(command, "--ranks", "N", "The ranks that share the state, a power of two (default: 1)",
              [&](Text text) { plan.numRanks = wholeNumber<int>("--ranks", text); });
    addOption(command, "--memory-bandwidth", "GB/s", "Of each rank (default: 100, or 2000 with --device gpu)",
              [&](Text text) { plan.memoryBandwidth = bandwidth("--memory-bandwidth", text); });
    addOption(command, "--network-bandwidth", "GB/s", "Out of each rank (default: 25)",
              [&](Text text) { plan.networkBandwidth = bandwidth("--network-bandwidth", text); });
    describeJob(command, plan.run);
    command.footer("Example: quest plan examples/circuits/ghz.qasm --ranks 4");
}

}  // namespace

Arguments parseArguments(int argc, const char* const* argv) {
    constexpr int helpColumn = 40;
    CLI::App app("Simulates quantum circuits on GPUs and CPUs.", "quest");
    app.get_formatter()->column_width(helpColumn);
    app.require_subcommand(0, 1);

    RunArguments run;
    CLI::App* const runCommand = app.add_subcommand("run", "Run an OpenQASM file and print its counts");
    describeRun(*runCommand, run);
    PlanArguments plan;
    CLI::App* const planCommand =
        app.add_subcommand("plan", "Count what a run on many ranks would cost, with no state");
    describePlan(*planCommand, plan);
    EnvArguments env;
    CLI::App* const envCommand = app.add_subcommand("env", "Report the build, the hardware and the settings");
    envCommand->add_flag("--json", env.isJson, "Print one JSON object");
    for (CLI::App* command : {&app, runCommand, planCommand, envCommand})
        command->set_version_flag("--version", version, "Print the version and exit");

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return Answered{};
    } catch (const CLI::ParseError& error) {
        const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
        throw BadInput(fmt::format("{}\nSee 'quest {}--help'.", error.what(), command));
    }
    if (runCommand->parsed()) return run;
    if (planCommand->parsed()) return plan;
    if (envCommand->parsed()) return env;
    throw BadInput("A command is needed, as in 'quest run FILE'.\nSee 'quest --help'.");
}

}  // namespace quest::cli
