#include <fmt/format.h>

#include "cli/json.hpp"
#include "cli/output.hpp"
#include "quest/include/environment.h"
#include "quest/include/perftune.h"

namespace quest::cli {

namespace {

Json describeSetting(const char* name) {
    return {{"value", getQuESTSetting(name)}, {"source", getQuESTSettingSource(name)}};
}

enum class Kernels : std::uint8_t { all, thoseThatDiffer };

Json settings(Kernels kernels) {
    const Json overall = describeSetting("QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK");
    Json all;
    for (int k = 0; k < getQuESTNumSettings(); k++) {
        const char* const name = getQuESTSettingName(k);
        const bool isOfKernel = std::string_view(name).starts_with("QUEST_GPU_THREADS_PER_BLOCK_");
        const Json setting = describeSetting(name);
        if (kernels == Kernels::all || !isOfKernel || setting != overall) all[name] = setting;
    }
    return all;
}

Json gpuOf(const QuESTHardware& hardware) {
    return {{"name", hardware.gpuName},
            {"architecture", hardware.gpuArchitecture},
            {"multiprocessors", hardware.numMultiprocessors},
            {"warpSize", hardware.warpSize},
            {"maxThreadsPerBlock", hardware.maxThreadsPerBlock},
            {"maxSharedBytesPerBlock", hardware.maxSharedBytesPerBlock},
            {"memoryBytes", hardware.gpuMemoryBytes},
            {"doubleTensorCores", hardware.hasDoubleTensorCores}};
}

Json trafficOf(const CircuitResult& result) {
    return {{"passes", result.numPasses}, {"exchanges", result.numExchanges}, {"bytesSent", result.numBytesSent}};
}

Json partsOf(const CircuitResult& result) {
    return {{"gpus", result.numGpus},
            {"bytesOnGpus", result.numBytesOnGpus},
            {"bytesOnHost", result.numBytesOnHost},
            {"visits", result.numVisits}};
}

Json withoutCounts(const RunReport& report) {
    const RunArguments& arguments = report.arguments;
    const CircuitResult& result = report.result;
    Json document{{"version", WARPQUEST_VERSION_STRING},
                  {"file", arguments.file},
                  {"shots", result.numShots},
                  {"seed", result.seed}};
    if (!report.hasCounts) document.erase("seed");
    document["parameters"] = Json::object();
    for (const auto& [name, value] : arguments.parameters) document["parameters"][name] = value;
    document["qubits"] = report.numQubits;
    document["simulatedQubits"] = result.numSimulatedQubits;
    document["gates"] = result.numGates;
    document["histories"] = result.numHistories;
    document["method"] = report.method();
    document["precision"] = report.precision();
    document["deployment"] = {{"device", report.device()}, {"threads", result.numThreads}, {"ranks", result.numNodes}};
    if (report.numRanks > result.numNodes) document["deployment"]["replicas"] = report.numRanks;
    if (result.numNodes > 1 || result.numGpus > 0) document["traffic"] = trafficOf(result);
    if (result.numGpus > 0) document["parts"] = partsOf(result);
    document["settings"] = settings(Kernels::thoseThatDiffer);
    document["timings"] = {{"parse", report.parseSeconds},         {"start", report.startSeconds},
                           {"simulate", result.simulationSeconds}, {"sample", result.samplingSeconds},
                           {"observe", result.observableSeconds},  {"write", result.writingSeconds},
                           {"total", report.totalSeconds}};
    if (arguments.noiseFile) {
        document["noise"] = *arguments.noiseFile;
        Json& uses = document["noiseRuleUses"] = Json::array();
        for (qindex k = 0; k < result.numNoiseRules; k++) uses.push_back(getNoiseRuleUses(result.counts, k));
    }
    if (arguments.stateFile) document["state"] = *arguments.stateFile;
    if (!arguments.observableFiles.empty()) {
        document["expectation"] = result.expectation;
        document["expectationError"] = result.expectationError;
    }
    if (arguments.wantsGradient) {
        document["timings"]["gradient"] = report.gradientSeconds;
        // The names differ, so they are appended: to look each up would take quadratic time.
        Json::object_t gradient;
        for (const auto& [variable, value] : report.gradient) gradient.emplace_back(variable, value);
        document["gradient"] = std::move(gradient);
    }
    return document;
}

}  // namespace

/// There may be millions of counts, so they are streamed. Their keys hold only digits and spaces.
void printJson(const RunReport& report) {
    constexpr std::size_t bytesPerWrite = 1 << 16;
    const ShotCounts counts = report.result.counts;
    std::string text = textOf(withoutCounts(report));
    text.resize(text.rfind('\n'));
    text += ",\n  \"counts\": {";
    for (qindex k = 0; k < counts.numOutcomes; k++) {
        text.append(k == 0 ? "\n    \"" : ",\n    \"").append(getShotOutcome(counts, k)).append("\": ");
        text += std::to_string(getShotCount(counts, k));
        if (text.size() > bytesPerWrite) fmt::print("{}", std::exchange(text, {}));
    }
    fmt::print("{}\n  }}\n}}\n", text);
}

void printPlanJson(const RunReport& report, const Estimate& estimate) {
    const CircuitResult& plan = report.result;
    Json document{
        {"version", WARPQUEST_VERSION_STRING},
        {"file", report.arguments.file},
        {"qubits", report.numQubits},
        {"simulatedQubits", plan.numSimulatedQubits},
        {"gates", plan.numGates},
        {"method", report.method()},
        {"precision", report.precision()},
        {"deployment", {{"device", report.device()}, {"ranks", plan.numNodes}}},
        {"bytesPerRank", estimate.bytesPerRank},
        {"traffic", trafficOf(plan)},
        {"estimate",
         {{"memoryBandwidth", estimate.memoryBandwidth},
          {"networkBandwidth", estimate.networkBandwidth},
          {"passes", estimate.passSeconds},
          {"exchanges", estimate.exchangeSeconds},
          {"total", estimate.passSeconds + estimate.exchangeSeconds}}},
    };
    if (plan.numGpus > 0) document["parts"] = partsOf(plan);
    fmt::print("{}\n", textOf(document));
}

void printEnvironmentJson() {
    const QuESTEnv env = getQuESTEnv();
    const QuESTHardware hardware = getQuESTHardware();
    const Json document{
        {"version", WARPQUEST_VERSION_STRING},
        {"apiVersion", QUEST_VERSION_STRING},
        {"build",
         {{"realBytes", sizeof(qreal)},
          {"openmp", QUEST_COMPILE_OMP != 0},
          {"cuda", env.isCudaCompiled},
          {"hip", QUEST_COMPILE_HIP != 0},
          {"mpi", QUEST_COMPILE_MPI != 0}}},
        {"deployment",
         {{"device", env.isGpuAccelerated ? "gpu" : "cpu"},
          {"threads", getQuESTNumCpuThreads()},
          {"ranks", env.numNodes}}},
        {"cpu", {{"name", hardware.cpuName}, {"simdTarget", hardware.simdTarget}}},
        {"gpuPlatform", hardware.gpuPlatform},
        {"gpu", env.isGpuAccelerated ? gpuOf(hardware) : Json()},
        {"tuningProfile", getQuESTTuningProfile()},
        {"settings", settings(Kernels::all)},
    };
    fmt::print("{}\n", textOf(document));
}

}  // namespace quest::cli
