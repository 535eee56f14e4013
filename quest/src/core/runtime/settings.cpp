#include "core/runtime/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/checks.hpp"
#include "core/runtime/events.hpp"
#include "core/runtime/setting_table.hpp"
#include "core/runtime/setting_values.hpp"
#include "quest/include/config.h"

namespace quest::settings {

namespace {

/// Tuned values serve stores this many bits smaller or larger.
constexpr int tunedReach = 2;

/// Stores of this size outgrow every cache and fill every GPU, so values tuned on one serve all that are larger.
constexpr int minLargeBits = 24;

struct Sources {
    std::mutex mutex;
    BlockLimits limits;
    Layer call;
    Layer environment;
    Layer profile;  ///< The tuned values that have no size.
    Layer program;  ///< The defaults that the program was compiled with, which replace the library's.
    bool doProgramsFilesDiffer = false;
    bool areVariablesRead = false;
};

struct Resolved {
    std::int64_t value;
    const char* source;
};

template <std::size_t... rows>
constexpr std::array<std::atomic<std::int64_t>, table.size()> compiledValues(std::index_sequence<rows...> /*all*/) {
    return {table[rows].compiled...};
}

constinit Sources sources;

/// What `resolve` gives, kept so that `get` takes no lock.
constinit auto current = compiledValues(std::make_index_sequence<table.size()>());

/// Whether `sizedValues` has any. If not, every store has the `current` values.
constinit std::atomic<bool> dependsOnStore{false};

constinit std::array<std::atomic<int>, table.size()> lastBlockSizes{};

// The caller of the next five functions must hold the mutex.

/// Never destroyed, so that a program may use the library from its own static destructors.
std::vector<Tuned>& sizedValues() {
    static std::vector<Tuned>& instance = *new std::vector<Tuned>;
    return instance;
}

const Layer* tunedFor(const StoreSpec& store) {
    const Layer* nearest = nullptr;
    int leastGap = 0;
    for (const auto& [device, size, values] : sizedValues()) {
        if (device != store.device || !size || size->precision != store.precision) continue;
        const int gap = std::abs(store.numBits - size->numBits);
        const bool serves = gap <= tunedReach || (size->numBits >= minLargeBits && store.numBits > size->numBits);
        if (!serves || (nearest != nullptr && gap > leastGap)) continue;
        nearest = &values;
        leastGap = gap;
    }
    return nearest;
}

/// The tuned values for the largest register, preferring those in the precision of `qreal`.
const Layer* largestTunedOn(std::optional<Device> wanted) {
    const Layer* largest = nullptr;
    std::pair<bool, int> greatest;
    for (const auto& [device, size, values] : sizedValues()) {
        if (device != wanted || !size) continue;
        const std::pair rank{size->precision == nativePrecision, size->numBits};
        if (rank < greatest) continue;
        largest = &values;
        greatest = rank;
    }
    return largest;
}

Resolved resolve(Setting setting, const Layer* sized = nullptr) {
    const std::array<std::pair<const Layer*, const char*>, 5> strongestFirst{{{&sources.call, "call"},
                                                                              {&sources.environment, "environment"},
                                                                              {sized, "profile"},
                                                                              {&sources.profile, "profile"},
                                                                              {&sources.program, "compiled"}}};
    const Setting overall = rowOf(setting).isOfKernel() ? Setting::gpuThreadsPerBlock : setting;
    for (const auto& [layer, source] : strongestFirst) {
        if (layer == nullptr) continue;
        for (const Setting given : {setting, overall})
            if (const auto value = (*layer)[indexOf(given)]) return {*value, source};
    }
    return {rowOf(setting).compiled, "compiled"};
}

void publish() {
    for (const Row& row : table)
        current[indexOf(row.setting)].store(resolve(row.setting).value, std::memory_order_relaxed);
    setSimulatedLatency(get(Setting::simulatedLatency));
}

Rule ruleOf(Setting setting) {
    const std::scoped_lock lock(sources.mutex);
    return {rowOf(setting), sources.limits};
}

void recordCall(Setting setting, std::optional<std::int64_t> value) {
    const std::scoped_lock lock(sources.mutex);
    sources.call[indexOf(setting)] = value;
    publish();
}

std::int64_t compiledValueOf(const Row& row) {
    const std::scoped_lock lock(sources.mutex);
    if (row.setting != Setting::gpuThreadsPerBlock && !row.isOfKernel()) return row.compiled;
    checkAlways(!sources.doProgramsFilesDiffer,
                "The program's files were compiled with different values of {}. Give them all the same.",
                rowOf(Setting::gpuThreadsPerBlock).name);
    return sources.program[indexOf(Setting::gpuThreadsPerBlock)].value_or(row.compiled);
}

std::optional<std::int64_t> readVariable(const Row& row, BlockLimits limits) {
    const Rule rule(row, limits);
    const char* text = std::getenv(row.name);
    const auto value = rule.parse(text != nullptr ? text : "", fmt::format("The environment variable {}", row.name));
    // The compiled value is checked again, because CMake could not know this GPU's limits.
    if (!value) rule.check(compiledValueOf(row), fmt::format("The compiled value of {}", row.name));
    return value;
}

}  // namespace

std::int64_t get(Setting setting) { return current[indexOf(setting)].load(std::memory_order_relaxed); }

std::int64_t get(Setting setting, const StoreSpec& store) {
    if (!dependsOnStore.load(std::memory_order_relaxed)) return get(setting);
    const std::scoped_lock lock(sources.mutex);
    return resolve(setting, tunedFor(store)).value;
}

std::vector<int> getList(Setting setting) { return unpackList(get(setting)); }

void set(Setting setting, std::int64_t value) {
    ruleOf(setting).check(value, rowOf(setting).name);
    recordCall(setting, value);
}

void setFromText(Setting setting, std::string_view text) {
    recordCall(setting, ruleOf(setting).parse(text, rowOf(setting).name));
}

void reset(Setting setting) { recordCall(setting, {}); }

void setTuned(std::vector<Tuned> all) {
    Layer unsized;
    for (const Tuned& tuned : all) {
        for (const Row& row : table) {
            const auto value = tuned.values[indexOf(row.setting)];
            if (!value) continue;
            ruleOf(row.setting).check(*value, fmt::format("In the tuning profile, {}", row.name));
            if (!tuned.size) unsized[indexOf(row.setting)] = value;
        }
    }
    std::erase_if(all, [](const Tuned& tuned) { return !tuned.size; });

    const std::scoped_lock lock(sources.mutex);
    sources.profile = unsized;
    dependsOnStore = !all.empty();
    sizedValues() = std::move(all);
    publish();
}

bool isPinned(Setting setting) {
    const std::string_view source = describe(setting).source;
    return source == "call" || source == "environment";
}

int threadsPerBlock() {
    std::int64_t value = describe(Setting::gpuThreadsPerBlock).number;
    if (value == automatic) value = compiledValueOf(rowOf(Setting::gpuThreadsPerBlock));
    return value == automatic ? QUEST_UNSPECIFIED_DEFAULT_NUM_GPU_THREADS_PER_BLOCK : static_cast<int>(value);
}

void setThreadsPerBlock(int numThreads) {
    ruleOf(Setting::gpuThreadsPerBlock).withoutAutomatic().check(numThreads, "The number of threads per block");
    recordCall(Setting::gpuThreadsPerBlock, numThreads);
}

void noteProgramsThreadsPerBlock(int numThreads) {
    const std::scoped_lock lock(sources.mutex);
    std::optional<std::int64_t>& value = sources.program[indexOf(Setting::gpuThreadsPerBlock)];
    // A library that is loaded once the environment has started has no say.
    if (sources.areVariablesRead) return;
    sources.doProgramsFilesDiffer |= value && *value != numThreads;
    value = numThreads;
}

void readVariables(BlockLimits limits) {
    Layer variables;
    for (const Row& row : table) variables[indexOf(row.setting)] = readVariable(row, limits);

    const std::scoped_lock lock(sources.mutex);
    sources.limits = limits;
    sources.environment = variables;
    sources.areVariablesRead = true;
    publish();
}

Entry describe(Setting setting) {
    const std::scoped_lock lock(sources.mutex);
    const Row& row = rowOf(setting);
    const auto [value, source] = resolve(setting, largestTunedOn(row.sizedOn));
    return {row.name, spell(row, value), source, row.help, value};
}

std::vector<Entry> describeAll() {
    std::vector<Entry> entries;
    entries.reserve(table.size());
    for (const Row& row : table) entries.push_back(describe(row.setting));
    return entries;
}

Setting blockSizeSettingOf(std::string_view kernel) {
    const auto* const row = std::ranges::find(table, kernel, &Row::kernel);
    return row != table.end() ? row->setting : Setting::gpuThreadsPerBlock;
}

void noteBlockSize(Setting ofKernel, int blockSize) {
    lastBlockSizes[indexOf(ofKernel)].store(blockSize, std::memory_order_relaxed);
}

int lastBlockSize(Setting ofKernel) { return lastBlockSizes[indexOf(ofKernel)].load(std::memory_order_relaxed); }

}  // namespace quest::settings
