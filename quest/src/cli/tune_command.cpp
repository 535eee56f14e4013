#include "cli/commands.hpp"
#include "cli/launcher.hpp"

#include <fmt/format.h>

#include <sstream>

#include "cli/json.hpp"
#include "cli/output.hpp"
#include "cli/overwrites.hpp"
#include "cli/terminal.hpp"
#include "quest/include/perftune.h"

namespace quest::cli {

namespace {

constexpr auto columns = std::array{
    column("qubits", "qubits", "{:.0f}"),
    column("candidates", "candidates", "{:.0f}"),
    column("secondsBefore", "before_ms", "{:.3f}", 1e3),
    column("secondsAfter", "after_ms", "{:.3f}", 1e3),
    column("speedUp", "speed-up", "{:.2f}x"),
    column("changes", "changes"),
};

struct Context {
    Circuit circuit{};
    ProgressBar bar;
};

void applyUsersCircuit(Qureg qureg, void* context) { applyCircuit(qureg, static_cast<Context*>(context)->circuit); }

bool showProgress(double fraction, void* context) {
    static_cast<Context*>(context)->bar.update("Tuning", fraction);
    return true;
}

int runTuning(const TuneArguments& arguments) {
    Context context;
    QuESTTuningOptions options = getQuESTTuningOptions();
    options.seconds = arguments.seconds.value_or(options.seconds);
    options.numQubits = arguments.numQubits.value_or(0);
    options.useGpuAccel = arguments.useGpuAccel;
    options.isSinglePrecision = arguments.isSingle;
    options.outputFile = arguments.outputFile.c_str();
    options.context = &context;
    if (isFirstRank()) options.onProgress = showProgress;
    FilesInUse files;
    files.addOutput("--output", arguments.outputFile);
    if (!arguments.file.empty()) {
        context.circuit = createCircuitFromFile(arguments.file.c_str());
        files.addCircuit(arguments.file, context.circuit);
        for (const auto& [name, value] : arguments.parameters)
            setCircuitParamFromStr(context.circuit, name.c_str(), value.c_str());
        options.workload = applyUsersCircuit;
        options.numQubits = arguments.numQubits.value_or(std::max(1, getCircuitNumQubits(context.circuit)));
    }
    if (isQuESTEnvInit() == 0) initCustomQuESTEnv(0, arguments.useGpuAccel, -1);
    const int numResults = tuneQuEST(options);
    if (!arguments.file.empty()) destroyCircuit(context.circuit);
    return numResults;
}

Json recordOf(const QuESTTuningResult& result) {
    Json changes = Json::object();
    std::istringstream assignments(result.changes);
    for (std::string name, value; std::getline(assignments >> std::ws, name, '=') >> value;) changes[name] = value;
    return {{"qubits", result.numQubits},
            {"candidates", result.numCandidates},
            {"complete", result.isComplete},
            {"secondsBefore", result.secondsBefore},
            {"secondsAfter", result.secondsAfter},
            {"speedUp", result.secondsBefore / result.secondsAfter},
            {"changes", changes}};
}

void printAdvice(const Json& records, const std::string& outputFile) {
    for (const Json& record : records)
        if (!record["complete"].get<bool>())
            fmt::print("Time ran out at {} qubits. Raise --seconds to try every candidate.\n",
                       record["qubits"].get<int>());
    for (int k = 0; k < getQuESTNumSettings(); k++) {
        const char* const name = getQuESTSettingName(k);
        if (std::getenv(name) != nullptr && getQuESTSettingSource(name) == std::string_view("environment"))
            fmt::print("{} was left at {}, as the environment sets it.\n", name, getQuESTSetting(name));
    }
    fmt::print("Wrote {}. To use it, name it in QUEST_TUNING_PROFILE, as a variable or as a CMake option.\n",
               outputFile);
}

void print(int numResults, const TuneArguments& arguments) {
    const bool isGpu = getQuESTTuningResult(0).isGpuAccelerated;
    const char* const model = isGpu ? getQuESTHardware().gpuName : getQuESTHardware().cpuName;
    Json records = Json::array();
    for (int k = 0; k < numResults; k++) {
        const QuESTTuningResult result = getQuESTTuningResult(k);
        records.push_back(recordOf(result));
        if (!arguments.isJson) records.back()["changes"] = *result.changes != 0 ? result.changes : "none";
    }
    if (arguments.isJson) {
        fmt::print("{}\n", textOf({{"version", WARPQUEST_VERSION_STRING},
                                   {"device", isGpu ? "gpu" : "cpu"},
                                   {"model", model},
                                   {"output", arguments.outputFile},
                                   {"results", records}}));
        return;
    }
    fmt::print("Tuned {} on {}.\n{}", model, arguments.file.empty() ? "the built-in workloads" : arguments.file,
               tableOf(records, columns));
    printAdvice(records, arguments.outputFile);
}

}  // namespace

void tuneCommand(const TuneArguments& arguments) {
    // Tuning starts from the defaults, and the variable may name the output file, which need not exist yet.
    setenv("QUEST_TUNING_PROFILE", "none", 1);
    // MPI starts before any file is read, so that only one rank reports a fault in it.
    if (joinsJob()) initCustomQuESTEnv(1, arguments.useGpuAccel, -1);
    const int numResults = runTuning(arguments);
    if (isFirstRank()) print(numResults, arguments);
    finalizeQuESTEnv();
}

}  // namespace quest::cli
