#include "support/deployments.hpp"

#include <algorithm>
#include <array>
#include <catch2/catch.hpp>
#include <string_view>

namespace quest::test {

namespace {

/// A blank setting keeps its default.
struct Row {
    std::string_view device, precision, execution, tileQubits, queueBytes = {}, gpuStages = {}, gpuMaxBlocks = {},
                                                               gpuClusterQubits = {};
};

// Tiny tiles, queues and grids make small registers cross every threshold. Each value appears, though not each pair.
// clang-format off
constexpr Row rows[] = {
    {"cpu",     "native", "",         ""},
    {"cpu",     "native", "eager",    "4"},
    {"cpu",     "native", "deferred", ""},
    {"cpu",     "native", "deferred", "4", "2KiB"},
    {"cpu",     "single", "eager",    ""},
    {"cpu",     "single", "deferred", "7"},
    {"threads", "native", "eager",    ""},
    {"threads", "native", "deferred", "6"},
    {"gpu",     "native", "",         ""},
    {"gpu",     "native", "eager",    ""},
    {"gpu",     "native", "eager",    "4", "",     "",         "3"},
    {"gpu",     "native", "deferred", "",  "",     "portable"},
    {"gpu",     "native", "deferred", "4", "2KiB", "portable", "1"},
    {"gpu",     "native", "deferred", "8", "",     "tensor",   "2", "1"},
    {"gpu",     "native", "deferred", "4", "",     "",         "3", "1"},
    {"gpu",     "native", "deferred", "8", "",     "",         "3"},
    {"gpu",     "single", "deferred", ""},
    {"gpu",     "single", "deferred", "7", "",     "portable", "2"},
    {"gpu",     "single", "eager",    "8", "",     "",         "1"},
};

/// Each row also gives the longest message, the most bytes in flight, and the route between GPUs.
constexpr std::pair<Row, std::array<const char*, 3>> distributedRows[] = {
    {{"cpu", "native", "eager",    ""},          {"",    "",    ""}},
    {{"cpu", "native", "deferred", "4"},         {"64",  "512", ""}},
    {{"cpu", "single", "deferred", "",  "2KiB"}, {"200", "300", ""}},
    {{"gpu", "native", "",         ""},          {"",    "",    "ipc"}},
    {{"gpu", "single", "eager",    "4"},         {"512", "4KiB", "staged"}},
};

struct PartsRow {
    Row row;
    int shareBits;
    const char* gpus;
    const char* exchange;
};

/// One GPU and the host; several GPUs that hold everything; and several, with no peer access, and the host.
constexpr PartsRow partsRows[] = {
    {{"cpu", "native", "deferred", ""},          1, "0",       ""},
    {{"cpu", "single", "deferred", "4", "2KiB"}, 2, "0,1,2,3", ""},
    {{"cpu", "native", "eager",    ""},          2, "0,1",     "staged"},
    {{"gpu", "native", "deferred", ""},          1, "0",       ""},
    {{"gpu", "single", "deferred", "4", "2KiB"}, 2, "0,0,0,0", ""},
    {{"gpu", "native", "eager",    ""},          2, "0,0",     "staged"},
};
// clang-format on

Deployment toDeployment(const Row& row) {
    const bool isGpu = row.device == "gpu";
    Deployment deployment{isGpu, row.device == "threads", row.precision == "single",
                          row.execution.empty() ? !isGpu : row.execution == "eager"};
    const auto set = [&](const char* name, std::string_view value) {
        if (!value.empty()) deployment.settings.emplace_back(name, value);
    };
    set("QUEST_EXECUTION", row.execution);
    set(isGpu ? "QUEST_GPU_TILE_QUBITS" : "QUEST_CPU_TILE_QUBITS", row.tileQubits);
    set("QUEST_QUEUE_BYTES", row.queueBytes);
    set("QUEST_GPU_STAGES", row.gpuStages);
    set("QUEST_GPU_MAX_BLOCKS", row.gpuMaxBlocks);
    set("QUEST_GPU_CLUSTER_QUBITS", row.gpuClusterQubits);
    return deployment;
}

/// States that a test does not create itself, such as a circuit's, are split if they have more than 8 qubits.
Deployment toDeployment(const PartsRow& parts) {
    Deployment deployment = toDeployment(parts.row);
    deployment.partsShareBits = parts.shareBits;
    deployment.settings.insert(deployment.settings.end(), {{"QUEST_SPLIT", deployment.isGpu ? "on" : "cpu"},
                                                           {"QUEST_GPU_MEMORY", "4KiB"},
                                                           {"QUEST_GPUS", parts.gpus},
                                                           {"QUEST_GPU_EXCHANGE", parts.exchange}});
    return deployment;
}

std::vector<Deployment> offered(std::vector<Deployment> candidates) {
    const QuESTEnv environment = getQuESTEnv();
    std::erase_if(candidates, [&](const Deployment& deployment) {
        return (deployment.isGpu && !environment.isGpuAccelerated) ||
               (deployment.isMultithreaded && !environment.isMultithreaded) ||
               (deployment.isInParts() && environment.numNodes > 1);
    });
    return candidates;
}

}  // namespace

ScopedSettings::ScopedSettings(const SettingValues& values) {
    for (const auto& [name, value] : values) {
        const bool wasSetByCall = getQuESTSettingSource(name) == std::string_view("call");
        earlier_.emplace_back(name, wasSetByCall ? getQuESTSetting(name) : "");
        setQuESTSetting(name, value.c_str());
    }
}

ScopedSettings::~ScopedSettings() {
    for (const auto& [name, value] : earlier_) setQuESTSetting(name, value.c_str());
}

std::string Deployment::name() const {
    std::string text = isGpu ? "GPU" : isMultithreaded ? "multithreaded CPU" : "serial CPU";
    if (isDistributed) text += ", distributed";
    if (isSingle) text += ", single precision";
    for (const auto& [setting, value] : settings) text.append(", ").append(setting).append("=").append(value);
    return text;
}

Qureg Deployment::create(int numQubits, bool isDensityMatrix) const {
    const auto creator = isSingle ? createSinglePrecisionQureg : createCustomQureg;
    SettingValues cap;
    if (isInParts()) {
        const qindex bytes = (isSingle ? 8 : qindex{sizeof(qcomp)}) << (numQubits * (isDensityMatrix ? 2 : 1));
        cap.emplace_back("QUEST_GPU_MEMORY", std::to_string(std::max<qindex>(bytes >> partsShareBits, 128)));
    }
    const ScopedSettings scope(cap);
    return creator(numQubits, isDensityMatrix ? 1 : 0, isDistributed ? 1 : 0, isGpu ? 1 : 0, isMultithreaded ? 1 : 0);
}

void Deployment::use(const std::function<void()>& body) const {
    INFO(name());
    const ScopedSettings scope(settings);
    body();
}

const std::vector<Deployment>& deployments() {
    static const std::vector<Deployment> all = [] {
        std::vector<Deployment> candidates;
        for (const Row& row : rows) candidates.push_back(toDeployment(row));
        for (const PartsRow& row : partsRows) candidates.push_back(toDeployment(row));
        return offered(candidates);
    }();
    return all;
}

void forEachDeployment(const std::function<void(const Deployment&)>& body) {
    for (const Deployment& deployment : deployments()) deployment.use([&] { body(deployment); });
}

void forEachDeploymentAndKind(const std::function<void(const Deployment&, bool)>& body) {
    for (const bool isDensityMatrix : {false, true}) {
        CAPTURE(isDensityMatrix);
        forEachDeployment([&](const Deployment& deployment) { body(deployment, isDensityMatrix); });
    }
}

std::vector<Deployment> distributedDeployments() {
    std::vector<Deployment> candidates;
    for (const auto& [row, values] : distributedRows) {
        Deployment& deployment = candidates.emplace_back(toDeployment(row));
        deployment.isDistributed = true;
        deployment.settings.insert(deployment.settings.end(), {{"QUEST_MAX_MESSAGE_BYTES", values[0]},
                                                               {"QUEST_MAX_BYTES_IN_FLIGHT", values[1]},
                                                               {"QUEST_GPU_EXCHANGE", values[2]}});
    }
    return offered(candidates);
}

std::vector<Deployment> plainDeployments() {
    return offered({{}, {.isMultithreaded = true}, {.isGpu = true, .isEager = false}});
}

}  // namespace quest::test
