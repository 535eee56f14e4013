#include "api/reports/environment_report.hpp"

#include <thread>

#include "api/reports/layout.hpp"
#include "core/backend/backends.hpp"
#include "core/backend/network.hpp"
#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/capacity.hpp"
#include "core/state/environment.hpp"
#include "tuning/in_force.hpp"

namespace quest::reports {

namespace {

using environment::State;
using std::to_string;

std::string flag(bool value) { return value ? "1" : "0"; }

std::string memory(std::size_t bytes) { return formatBytes(static_cast<double>(bytes)); }

std::string withSource(const settings::Entry& entry) { return fmt::format("{} ({})", entry.value, entry.source); }

Fields precisionFields() {
    return {{"qreal", nameOf(nativePrecision)},
            {"bytesPerAmplitude", to_string(bytesPerAmplitude(nativePrecision))},
            {"isValidationOn", flag(validation::isOn())},
            {"validationEpsilon", Style().real(validation::epsilon())}};
}

Fields compilationFields() {
    return {{"version", "WarpQuEST " WARPQUEST_VERSION_STRING},
            {"apiVersion", QUEST_VERSION_STRING},
            {"isOmpCompiled", to_string(QUEST_COMPILE_OMP)},
            {"isGpuCompiled", to_string(QUEST_COMPILE_CUDA | QUEST_COMPILE_HIP)},
            {"isHipCompiled", to_string(QUEST_COMPILE_HIP)},
            {"isMpiCompiled", to_string(QUEST_COMPILE_MPI)}};
}

Fields deploymentFields(const State& state) {
    return {{"isOmpEnabled", flag(state.isMultithreaded)},
            {"isGpuEnabled", flag(state.isGpuAccelerated)},
            {"isMpiEnabled", flag(state.isDistributed)}};
}

Fields cpuFields(const State& state) {
    return {{"cpuName", cpu::name()},
            {"numCpuCores", to_string(std::thread::hardware_concurrency())},
            {"cpuThreads", to_string(state.isMultithreaded ? cpu::numThreads() : 1)},
            {"simdTarget", cpu::simdTarget()},
            {"cpuMemory", memory(availableBytes(Device::cpu))}};
}

Fields gpuFields(const State& state) {
    Fields fields{{"gpuPlatform", gpu::platform()},
                  {"numGpuThreadsPerBlock", withSource(settings::describe(Setting::gpuThreadsPerBlock))}};
    if (!state.isGpuAccelerated) {
        fields.emplace_back("gpuStatus", "running on the CPU: " + state.whyNoGpu);
        return fields;
    }
    const gpu::DeviceInfo& device = gpu::device();
    fields.insert(fields.end(),
                  {{"homeGpu", fmt::format("{} of {} visible", gpu::ordinal(), gpu::runtime().numVisible())},
                   {"gpuName", fmt::format("{} ({})", device.name, device.architecture)},
                   {"numMultiprocessors", to_string(device.numMultiprocessors)},
                   {"warpSize", to_string(device.warpSize)},
                   {"maxThreadsPerBlock", to_string(device.maxThreadsPerBlock)},
                   {"sharedMemoryPerBlock", memory(device.maxSharedBytesPerBlock)},
                   {"hasDoubleTensorCores", flag(device.hasDoubleTensorCores)},
                   {"gpuMemory", memory(device.totalBytes)},
                   {"gpuMemoryFree", memory(gpu::freeBytes())},
                   {"gpuCache", memory(gpu::scratchBytes())}});
    return fields;
}

Fields distributionFields(const State& state) {
    const comm::World& world = comm::world();
    return {{"numMpiNodes", to_string(world.numRanks)},
            {"numRanksOnThisMachine", to_string(world.numRanksOnNode)},
            {"isMpiUserOwned", flag(state.isMpiUserOwned)},
            {"isMpiGpuAware", flag(world.isGpuAware.value_or(false))},
            {"isGpuSharingEnabled", flag(state.isGpuSharingEnabled)}};
}

Fields settingFields() {
    Fields fields;
    for (const settings::Row& row : settings::table)
        if (!row.isOfKernel()) fields.emplace_back(row.name, withSource(settings::describe(row.setting)));
    return fields;
}

/// Most kernels have never run and follow the overall setting, so those share a row.
Fields kernelFields() {
    const std::string overall = withSource(settings::describe(Setting::gpuThreadsPerBlock));
    Fields fields;
    for (const settings::Row& row : settings::table) {
        if (!row.isOfKernel()) continue;
        const std::string value = withSource(settings::describe(row.setting));
        if (const int used = settings::lastBlockSize(row.setting))
            fields.emplace_back(row.kernel, fmt::format("{}, last used {}", value, used));
        else if (value != overall)
            fields.emplace_back(row.kernel, value);
    }
    fields.emplace_back(fields.empty() ? "everyKernel" : "otherKernels", overall);
    return fields;
}

Fields profileFields() {
    Fields fields{{tuning::profileVariable, tuning::origin()}};
    for (const tuning::Entry& entry : tuning::entriesInForce())
        fields.emplace_back(tuning::describeKey(entry.tuned), tuning::describeValues(entry.tuned.values));
    return fields;
}

std::string sizeSections(const State& state, bool isDensityMatrix) {
    const auto limit = [&](Device device) {
        return to_string(maxQubitsThatFit(
            {.isDensityMatrix = isDensityMatrix, .device = device, .numRankBits = highestBit(comm::world().numRanks)}));
    };
    const auto threshold = [&](bool isOffered, Setting setting) {
        const Index numBits = settings::get(setting);
        return isOffered ? to_string(isDensityMatrix ? (numBits + 1) / 2 : numBits) : "N/A";
    };
    const std::string kind = isDensityMatrix ? "density matrix" : "statevector";
    return section(kind + " limits", {{"maxQubitsForCpu", limit(Device::cpu)},
                                      {"maxQubitsForGpu", state.isGpuAccelerated ? limit(Device::gpu) : "N/A"}}) +
           section(kind + " autodeployment",
                   {{"minQubitsForThreads", threshold(state.isMultithreaded, Setting::minQubitsForThreads)},
                    {"minQubitsForGpu", threshold(state.isGpuAccelerated, Setting::minQubitsForGpu)}});
}

}  // namespace

std::string describeEnvironment() {
    const State& state = environment::current();
    return "QuEST execution environment:\n" + section("precision", precisionFields()) +
           section("compilation", compilationFields()) + section("deployment", deploymentFields(state)) +
           section("cpu", cpuFields(state)) + section("gpu", gpuFields(state)) +
           section("distribution", distributionFields(state)) + section("settings", settingFields()) +
           section("threads per block", kernelFields()) + section("tuning profile", profileFields()) +
           sizeSections(state, false) + sizeSections(state, true);
}

const char* nameOf(Precision precision) {
    return precision == Precision::fp32 ? "float" : precision == Precision::fp64 ? "double" : "long double";
}

}  // namespace quest::reports
