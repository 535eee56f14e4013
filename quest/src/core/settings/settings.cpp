#include "core/settings/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/errors.hpp"
#include "core/launch/events.hpp"
#include "core/settings/values.hpp"
#include "quest/include/config.h"

namespace quest::settings {

namespace {

static_assert(std::ranges::all_of(table, [](const Row& row) { return &rowOf(row.setting) == &row; }),
              "Setting must list the rows of table.json in order");

/// The value that one source gives each setting, if any.
using Layer = std::array<std::optional<std::int64_t>, table.size()>;

struct Sources {
    std::mutex mutex;
    BlockLimits limits;
    Layer call;
    Layer environment;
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

// These two need the mutex.

Resolved resolve(Setting setting) {
    if (const auto value = sources.call[indexOf(setting)]) return {*value, "call"};
    if (const auto value = sources.environment[indexOf(setting)]) return {*value, "environment"};
    return {rowOf(setting).compiled, "compiled"};
}

void publish(Setting setting) {
    const std::int64_t value = resolve(setting).value;
    current[indexOf(setting)].store(value, std::memory_order_relaxed);
    if (setting == Setting::simulatedLatency) setSimulatedLatency(value);
}

Rule ruleOf(Setting setting) {
    const std::scoped_lock lock(sources.mutex);
    return {rowOf(setting), sources.limits};
}

void recordCall(Setting setting, std::optional<std::int64_t> value) {
    const std::scoped_lock lock(sources.mutex);
    sources.call[indexOf(setting)] = value;
    publish(setting);
}

std::optional<std::int64_t> readVariable(const Row& row, BlockLimits limits) {
    const Rule rule(row, limits);
    const char* text = std::getenv(row.name);
    const auto value = rule.parse(text != nullptr ? text : "", fmt::format("The environment variable {}", row.name));
    // CMake could not know the GPU.
    if (!value) rule.check(row.compiled, fmt::format("The compiled value of {}", row.name));
    return value;
}

}  // namespace

std::int64_t get(Setting setting) { return current[indexOf(setting)].load(std::memory_order_relaxed); }

void set(Setting setting, std::int64_t value) {
    ruleOf(setting).check(value, rowOf(setting).name);
    recordCall(setting, value);
}

void setFromText(Setting setting, std::string_view text) {
    recordCall(setting, ruleOf(setting).parse(text, rowOf(setting).name));
}

void reset(Setting setting) { recordCall(setting, {}); }

Setting named(std::string_view name) {
    std::string names;
    for (const Row& row : table) {
        if (equalIgnoringCase(name, row.name) || equalIgnoringCase("QUEST_" + std::string(name), row.name))
            return row.setting;
        names += fmt::format("{}{}", names.empty() ? "" : ", ", row.name);
    }
    throw InputError(fmt::format("There is no setting named '{}'. The settings are {}.", name, names));
}

int threadsPerBlock() {
    const std::int64_t value = get(Setting::gpuThreadsPerBlock);
    return value == automatic ? QUEST_UNSPECIFIED_DEFAULT_NUM_GPU_THREADS_PER_BLOCK : static_cast<int>(value);
}

void setThreadsPerBlock(int numThreads) {
    ruleOf(Setting::gpuThreadsPerBlock).withoutAutomatic().check(numThreads, "The number of threads per block");
    recordCall(Setting::gpuThreadsPerBlock, numThreads);
}

void readVariables(BlockLimits limits) {
    Layer variables;
    for (const Row& row : table) variables[indexOf(row.setting)] = readVariable(row, limits);

    const std::scoped_lock lock(sources.mutex);
    sources.limits = limits;
    sources.environment = variables;
    for (const Row& row : table) publish(row.setting);
}

Entry describe(Setting setting) {
    const std::scoped_lock lock(sources.mutex);
    const Row& row = rowOf(setting);
    const auto [value, source] = resolve(setting);
    return {row.name, spell(row, value), source, row.help};
}

std::vector<Entry> describeAll() {
    std::vector<Entry> entries;
    entries.reserve(table.size());
    for (const Row& row : table) entries.push_back(describe(row.setting));
    return entries;
}

}  // namespace quest::settings
