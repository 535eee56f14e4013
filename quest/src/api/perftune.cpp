#include "quest/include/perftune.h"

#include <array>
#include <string>

#include "api/support/boundary.hpp"
#include "core/backend/backends.hpp"
#include "core/base/checks.hpp"
#include "core/runtime/setting_table.hpp"
#include "core/state/environment.hpp"

using namespace quest;

static_assert(QUEST_AUTO == automatic);

namespace {

const char* present(const char* text, const char* part) {
    checkAlways(text != nullptr, "The setting's {} is a null pointer, but must be a string.", part);
    return text;
}

/// Until the environment starts, the variables are unread and the GPU's limits unknown.
Setting liveSetting(const char* name) {
    environment::requireLive();
    return settings::named(present(name, "name"));
}

Setting numericSetting(const char* name) {
    const Setting setting = liveSetting(name);
    const settings::Row& row = settings::rowOf(setting);
    checkAlways(row.type != settings::Type::choice,
                "The values of {} are words. Use getQuESTSetting or setQuESTSetting.", row.name);
    checkAlways(row.type != settings::Type::list, "The value of {} is a list. Use getQuESTSetting or setQuESTSetting.",
                row.name);
    return setting;
}

int liveThreadsPerBlock() {
    environment::requireLive();
    return settings::threadsPerBlock();
}

void setLiveThreadsPerBlock(int numThreads) {
    environment::requireLive();
    settings::setThreadsPerBlock(numThreads);
}

}  // namespace

QuESTHardware getQuESTHardware() {
    return api::call(__func__, [&] {
        static const gpu::DeviceInfo& none = *new gpu::DeviceInfo;
        static const std::string& simdTarget = *new std::string(cpu::simdTarget());
        const gpu::DeviceInfo& device = environment::current().isGpuAccelerated ? gpu::device() : none;
        return QuESTHardware{.cpuName = cpu::name().c_str(),
                             .simdTarget = simdTarget.c_str(),
                             .gpuPlatform = gpu::platform(),
                             .gpuName = device.name.c_str(),
                             .gpuArchitecture = device.architecture.c_str(),
                             .numMultiprocessors = device.numMultiprocessors,
                             .warpSize = device.warpSize,
                             .maxThreadsPerBlock = device.maxThreadsPerBlock,
                             .hasDoubleTensorCores = device.hasDoubleTensorCores,
                             .maxSharedBytesPerBlock = static_cast<qindex>(device.maxSharedBytesPerBlock),
                             .gpuMemoryBytes = static_cast<qindex>(device.totalBytes),
                             .reserved = {}};
    });
}

int getQuESTNumGpuThreadsPerBlock() { return api::call(__func__, &liveThreadsPerBlock); }

int getQuESTGpuThreadsPerBlock() { return api::call(__func__, &liveThreadsPerBlock); }

void setQuESTNumGpuThreadsPerBlock(int numThreadsPerBlock) {
    api::call(__func__, [&] { setLiveThreadsPerBlock(numThreadsPerBlock); });
}

void setQuESTGpuThreadsPerBlock(int numThreadsPerBlock) {
    api::call(__func__, [&] { setLiveThreadsPerBlock(numThreadsPerBlock); });
}

int getQuESTNumCpuThreads() {
    return api::call(__func__, [&] {
        environment::requireLive();
        return cpu::numThreads();
    });
}

void setQuESTNumCpuThreads(int numThreads) {
    api::call(__func__, [&] {
        environment::requireLive();
        settings::set(Setting::cpuThreads, numThreads);
    });
}

int getQuESTNumSettings() { return static_cast<int>(settings::table.size()); }

const char* getQuESTSettingName(int index) {
    return api::call(__func__, [&] {
        checkAlways(index >= 0 && index < std::ssize(settings::table),
                    "The index is {}, but the settings are numbered from 0 to {}.", index, settings::table.size() - 1);
        return settings::table[index].name;
    });
}

const char* getQuESTSettingHelp(const char* name) {
    return api::call(__func__, [&] { return settings::rowOf(settings::named(present(name, "name"))).help; });
}

const char* getQuESTSetting(const char* name) {
    return api::call(__func__, [&] {
        thread_local std::array<std::string, settings::table.size()> texts;
        const Setting setting = liveSetting(name);
        std::string& text = texts[settings::indexOf(setting)];
        text = settings::describe(setting).value;
        return text.c_str();
    });
}

const char* getQuESTSettingSource(const char* name) {
    return api::call(__func__, [&] { return settings::describe(liveSetting(name)).source; });
}

void setQuESTSetting(const char* name, const char* value) {
    api::call(__func__, [&] {
        const Setting setting = liveSetting(name);
        settings::setFromText(setting, present(value, "value"));
    });
}

qindex getQuESTNumericSetting(const char* name) {
    return api::call(__func__, [&] { return settings::describe(numericSetting(name)).number; });
}

void setQuESTNumericSetting(const char* name, qindex value) {
    api::call(__func__, [&] { settings::set(numericSetting(name), value); });
}

void resetQuESTSetting(const char* name) {
    api::call(__func__, [&] { settings::reset(liveSetting(name)); });
}
