/** @file
 * `quest run` and `quest plan`.
 */
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <memory>
#include <system_error>

#include "cli/commands.hpp"
#include "cli/launcher.hpp"
#include "cli/output.hpp"
#include "cli/overwrites.hpp"
#include "cli/parameter_sets.hpp"
#include "cli/progress.hpp"
#include "cli/terminal.hpp"
#include "quest/include/batches.h"
#include "quest/include/builder.h"
#include "quest/include/checkpoints.h"
#include "quest/include/distribution.h"
#include "quest/include/environment.h"
#include "quest/include/gradients.h"
#include "quest/include/perftune.h"

namespace quest::cli {

namespace {

/// The library refuses a longer circuit.
constexpr std::size_t maxTextBytes = std::size_t{2} << 30;

/// The first rank reads for all, since a launcher gives standard input to it alone. A null stream failed to open.
std::string readOnFirstRank(std::FILE* stream, const std::string& name) {
    std::string text;
    std::array<char, 1 << 16> piece{};
    while (isFirstRank() && text.size() <= maxTextBytes && (stream == nullptr || std::feof(stream) == 0)) {
        if (stream != nullptr) text.append(piece.data(), std::fread(piece.data(), 1, piece.size(), stream));
        if (stream == nullptr || std::ferror(stream) != 0)
            throw BadInput("Cannot read " + name + ": " + std::generic_category().message(errno) + ".");
    }
    std::size_t size = text.size();
    broadcastQuESTBytes(&size, sizeof size);
    text.resize(size);
    broadcastQuESTBytes(text.data(), size);
    return text;
}

Circuit readStandardInput() {
    const std::string text = readOnFirstRank(stdin, "standard input");
    return createCircuitFromBuffer(text.data(), text.size(), "<stdin>");
}

std::string readSetsFile(const std::string& path) {
    const std::string name = "'" + path + "'";
    const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
    const std::unique_ptr<std::FILE, decltype(close)> file(isFirstRank() ? std::fopen(path.c_str(), "rb") : nullptr);
    std::string text = readOnFirstRank(file.get(), name);
    if (text.size() > maxTextBytes) throw BadInput(name + " is larger than 2 GiB. Split it into several files.");
    return text;
}

Circuit circuitFor(const RunArguments& arguments) {
    const Circuit circuit = arguments.file == "-" ? readStandardInput() : createCircuitFromFile(arguments.file.c_str());
    for (const auto& [name, value] : arguments.parameters) setCircuitParamFromStr(circuit, name.c_str(), value.c_str());
    return circuit;
}

void checkOutputs(const RunArguments& arguments, Circuit circuit) {
    FilesInUse files(arguments.profile);
    files.addCircuit(arguments.file, circuit);
    files.addInput("--params", arguments.setsFile);
    files.addInput("--noise", arguments.noiseFile);
    for (const std::string& path : arguments.observableFiles) files.addInput("--observable", path);
    files.addOutput("--state", arguments.stateFile);
    files.addOutput("--checkpoint", arguments.checkpointFile);
}

CircuitOptions optionsFor(const RunArguments& arguments) {
    const CircuitOptions options = createCircuitOptions();
    try {
        for (const auto& [name, value] : arguments.options) setCircuitOption(options, name.c_str(), value.c_str());
    } catch (const BadInput& refusal) {
        throw BadInput(std::string("--") + refusal.what());  // The library's message begins with the option's name.
    }
    setCircuitGpuAccel(options, arguments.useGpuAccel);
    setCircuitCollective(options, true);
    return options;
}

/// Reads the noise model and the observable, and tries the state's path. Call checkOutputs() first.
void addFiles(const RunArguments& arguments, CircuitOptions options) {
    if (arguments.noiseFile) setCircuitNoiseFromFile(options, arguments.noiseFile->c_str());
    if (arguments.observableFiles.size() > 1 && !arguments.setsFile)
        throw BadInput("Only --params takes several observables. Give --observable once.");
    if (arguments.observableFiles.size() == 1)
        setCircuitObservableFromFile(options, arguments.observableFiles[0].c_str());
    if (arguments.checkpointFile) setCircuitCheckpointFile(options, arguments.checkpointFile->c_str());
    if (arguments.stateFile) {
        deferInterrupts();  // The path is tried by making a file.
        setCircuitStateFile(options, arguments.stateFile->c_str());
        // If each rank has the whole state, only the first saves it. Ranks that share a state use the first's path.
        if (!isFirstRank()) setCircuitStateFile(options, "/dev/null");
        resumeInterrupts();
    }
}

bool onProgress(CircuitStage stage, double fraction, void* bar) {
    const bool isWriting = stage == CIRCUIT_STAGE_WRITING_STATE;
    if (isWriting) deferInterrupts();
    if (bar != nullptr) static_cast<ProgressBar*>(bar)->update(isWriting ? "Saving" : "Simulating", fraction);
    // A state's file takes no longer to finish than a checkpoint would to write.
    return !wasInterrupted() && (isWriting || !isStopRequested());
}

CircuitResult runWithProgress(Circuit circuit, CircuitOptions options, const RunArguments& arguments) {
    ProgressBar bar;
    if ((bar.isEnabled() && isFirstRank()) || arguments.stateFile || arguments.checkpointFile)
        setCircuitProgressHandler(options, onProgress, isFirstRank() ? &bar : nullptr);
    return runCircuit(circuit, options);
}

void findGradient(Circuit circuit, CircuitOptions options, RunReport& report) {
    std::vector<double> values(getCircuitNumVariables(circuit));
    const auto differentiate = [&] {
        return calcCircuitGradients(circuit, options, nullptr, 1, nullptr, values.data());
    };
    report.gradientSeconds =
        withProgressBar(report.arguments, options, "Differentiating", differentiate).simulationSeconds;
    for (qindex k = 0; k < std::ssize(values); k++)
        report.gradient.push_back({getCircuitVariableName(circuit, k), values[k]});
}

/// An observable needs only its light cones, so it can be had from a circuit whose counts do not fit. This tells
/// whether the last refusal leaves that open.
bool mayDropCounts(const RunArguments& arguments) {
    return !arguments.observableFiles.empty() && !arguments.stateFile && getCircuitFault().code == CIRCUIT_FAULT_MEMORY;
}

bool isWorthGpuOrTooWide(Circuit circuit, CircuitOptions options, const RunArguments& arguments) try {
    return isCircuitWorthGpu(circuit, options);
} catch (const BadInput&) {
    if (!mayDropCounts(arguments)) throw;
    return true;
}

CircuitResult findExpectation(Circuit circuit, CircuitOptions options, const RunArguments& arguments) {
    double expectation = 0;
    double error = 0;
    CircuitBatch batch{};
    batch.numSets = 1;
    batch.expectations = &expectation;
    batch.expectationErrors = &error;
    setCircuitProgressHandler(options, nullptr, nullptr);
    CircuitResult result =
        withProgressBar(arguments, options, "Simulating", [&] { return runCircuitBatch(circuit, options, &batch); });
    result.expectationError = error;
    return result;
}

void runOnce(Circuit circuit, CircuitOptions options, RunReport& report) try {
    report.result = runWithProgress(circuit, options, report.arguments);
} catch (const BadInput&) {
    if (!mayDropCounts(report.arguments)) throw;
    report.result = findExpectation(circuit, options, report.arguments);
    report.hasCounts = false;
}

}  // namespace

void runCommand(const RunArguments& arguments) {
    const auto elapsed = [start = std::chrono::steady_clock::now()] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    RunReport report{arguments};
    if (arguments.checkpointFile) catchStopSignals();
    // MPI starts before any file is read, so that only one rank reports a fault in a file.
    if (joinsJob()) initCustomQuESTEnv(1, arguments.useGpuAccel, -1);
    const double joinSeconds = elapsed();
    const CircuitOptions options = optionsFor(arguments);
    const Circuit circuit = circuitFor(arguments);
    checkOutputs(arguments, circuit);
    addFiles(arguments, options);
    report.numQubits = getCircuitNumQubits(circuit);
    report.parseSeconds = elapsed() - joinSeconds;
    if (arguments.wantsGradient && getCircuitNumVariables(circuit) == 0)
        throw BadInput("--gradient needs a circuit with a real input, such as 'input float theta;'.");

    std::optional<ParameterSets> sets;
    if (arguments.setsFile) sets.emplace(arguments, circuit, options, readSetsFile(*arguments.setsFile));

    if (isQuESTEnvInit() == 0) {
        const bool isWorthGpu = sets ? sets->areWorthGpu() : isWorthGpuOrTooWide(circuit, options, arguments);
        initCustomQuESTEnv(0, isWorthGpu ? arguments.useGpuAccel : 0, -1);
    }
    if (arguments.threadsPerBlock)
        setQuESTSetting("QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK", arguments.threadsPerBlock->c_str());
    if (arguments.profile) setQuESTProfileOutput(arguments.profile->c_str());
    report.startSeconds = elapsed() - report.parseSeconds;

    if (sets) {
        sets->runAndPrint();
    } else {
        if (arguments.wantsGradient) findGradient(circuit, options, report);
        runOnce(circuit, options, report);
        resumeInterrupts();
        if (report.result.wasCancelled && arguments.checkpointFile) throw Stopped();
        if (report.result.wasCancelled) throw std::runtime_error("another rank was interrupted");
        report.totalSeconds = elapsed();
        report.numRanks = getQuESTEnv().numNodes;
        if (isFirstRank()) (arguments.isJson ? printJson : printSummary)(report);
        if (report.hasCounts) destroyShotCounts(report.result.counts);
    }
    if (arguments.checkpointFile) {
        flushOutput();
        removeCircuitCheckpointFile(options);
    }
    destroyCircuitOptions(options);
    destroyCircuit(circuit);
    finalizeQuESTEnv();
}

void planCommand(const PlanArguments& arguments) {
    initCustomQuESTEnv(joinsJob() ? 1 : 0, 0, -1);
    const CircuitOptions options = optionsFor(arguments.run);
    const Circuit circuit = circuitFor(arguments.run);
    checkOutputs(arguments.run, circuit);
    addFiles(arguments.run, options);
    const RunReport report{arguments.run, planCircuit(circuit, options, arguments.numRanks),
                           getCircuitNumQubits(circuit)};
    if (isFirstRank()) (arguments.run.isJson ? printPlanJson : printPlan)(report, Estimate(arguments, report.result));
    destroyCircuitOptions(options);
    destroyCircuit(circuit);
    finalizeQuESTEnv();
}

}  // namespace quest::cli
