#include "api/support/lifecycle.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string_view>

#include "api/support/launcher.hpp"
#include "core/backend/backends.hpp"
#include "core/backend/gpu_choice.hpp"
#include "core/backend/network.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "core/runtime/setting_values.hpp"
#include "core/state/capacity.hpp"
#include "core/state/environment.hpp"
#include "profiling/observers.hpp"
#include "quest/include/precision.h"
#include "tuning/in_force.hpp"

namespace quest::environment {

namespace {

constexpr const char* sharingVariable = "QUEST_PERMIT_NODES_TO_SHARE_GPU";
constexpr const char* epsilonVariable = "QUEST_DEFAULT_VALIDATION_EPSILON";
constexpr std::string_view blanks = " \t\r\n";

struct Variable {
    std::string_view name;
    std::string_view value;
};

/// QuEST 4.2 spells these variables without "QUEST_". The newer name wins.
std::optional<Variable> find(const char* name) {
    for (const char* spelling : {name, name + std::string_view("QUEST_").size()}) {
        const char* value = std::getenv(spelling);
        if (value != nullptr && std::string_view(value).find_first_not_of(blanks) != std::string_view::npos)
            return Variable{spelling, value};
    }
    return std::nullopt;
}

bool readGpuSharing() {
    const auto variable = find(sharingVariable);
    if (!variable) return false;
    const auto [name, value] = *variable;
    checkAlways(value == "0" || value == "1", "The environment variable {} is '{}'. Make it 0 or 1.", name, value);
    return value == "1";
}

Real readDefaultEpsilon() {
    FLOAT_TYPE epsilon = QUEST_UNSPECIFIED_DEFAULT_VALIDATION_EPSILON;
    const auto variable = find(epsilonVariable);
    if (!variable) return epsilon;

    const auto [name, value] = *variable;
    const char* first = value.data() + value.find_first_not_of(blanks);
    const char* last = value.data() + value.find_last_not_of(blanks) + 1;
    const auto [end, error] = std::from_chars(first + (*first == '+' ? 1 : 0), last, epsilon);
    checkAlways(
        error == std::errc() && end == last && std::isfinite(epsilon) && epsilon >= 0,
        "The environment variable {} is '{}'. Make it a number of at least 0 that a qreal holds, such as 1e-10.", name,
        value);
    return epsilon;
}

/// Warns of each QUEST_ variable whose name is near to one that the library reads. Others, such as the QUEST_ROOT of a
/// cluster's module, are left alone.
void warnOfMisspeltVariables() {
    constexpr std::string_view prefix = "QUEST_";
    std::vector<std::string_view> known = settings::allNames();
    known.insert(known.end(), {sharingVariable, epsilonVariable, tuning::profileVariable, "QUEST_PROFILE",
                               launcher::independenceVariable});
    for (const char* const* next = environ; next != nullptr && *next != nullptr; next++) {
        const std::string_view assignment = *next;
        const std::string_view name = assignment.substr(0, assignment.find('='));
        if (!settings::equalIgnoringCase(name.substr(0, prefix.size()), prefix) || std::ranges::count(known, name) != 0)
            continue;
        if (const auto nearest = settings::nearestName(name, known))
            warn(fmt::format("The environment variable {} is ignored. Did you mean {}?", name, *nearest));
    }
}

std::string whyNoGpu(int flag) {
    if (flag == 0) return "the program declined it";
    settings::readVariables();  // For QUEST_GPUS. They are read again once the GPU's limits are known.
    std::string reason = gpu::whyUnavailable().value_or("");
    checkAlways(flag != 1 || reason.empty(), "A GPU was demanded, but none can be used: {}", reason);
    if (!reason.empty() && gpu::runtime().numVisible() > 0) warn(fmt::format("Running on the CPU, since {}.", reason));
    return reason;
}

/// Makes the checks that need no communication between ranks.
State examine(Request request) {
    State found;
    found.isGpuSharingEnabled = readGpuSharing();
    found.defaultEpsilon = readDefaultEpsilon();
    checkFlags(request);
    checkAlways(request.threads != 1 || QUEST_COMPILE_OMP != 0,
                "Threads were demanded, but this build has no OpenMP. Pass 0 or -1, or rebuild with QUEST_ENABLE_OMP.");
    found.whyNoGpu = whyNoGpu(request.gpu);
    checkAlways(countBits(ranks::count()) == 1, "There are {} ranks. Start a power of two, such as {} or {}.",
                ranks::count(), 1 << ranks::numBits(), 2 << ranks::numBits());
    return found;
}

}  // namespace

void start(Request request, bool userOwnsMpi, const void* communicator) {
    static std::mutex starting;
    const std::scoped_lock lock(starting);
    checkUnstarted();

    joinRanks(launcher::shouldStartMpi(request.distribution, userOwnsMpi), userOwnsMpi, communicator);
    State fresh;
    ranks::agree([&] { fresh = examine(request); });
    fresh.isDistributed = comm::world().isActive;
    fresh.isMpiUserOwned = userOwnsMpi;
    if (ranks::any(!fresh.whyNoGpu.empty()) && fresh.whyNoGpu.empty()) fresh.whyNoGpu = "another rank has none";
    fresh.isGpuAccelerated = fresh.whyNoGpu.empty();
    if (fresh.isGpuAccelerated) bindRanksToGpus(fresh.isGpuSharingEnabled);
    ranks::agree([&] {
        settings::BlockLimits limits;
        if (fresh.isGpuAccelerated) limits = {gpu::device().warpSize, gpu::device().maxThreadsPerBlock};
        settings::readVariables(limits);
    });
    warnOfMisspeltVariables();
    const tuning::GpuUse withoutGpu = request.gpu == 0 ? tuning::GpuUse::declined : tuning::GpuUse::absent;
    tuning::start(fresh.isGpuAccelerated ? tuning::GpuUse::used : withoutGpu);
    fresh.isMultithreaded = request.threads == automatic ? cpu::numThreads() > 1 : request.threads == 1;

    validation::setEpsilon(fresh.defaultEpsilon);
    seedFromEntropy();
    agreeOnCapacity(fresh.isGpuAccelerated);
    observers::start(fresh.isGpuAccelerated);
    begin(std::move(fresh));
}

void stop() {
    requireLive();
    // After a fork, the GPU's memory and the profile's file belong to the parent.
    if (!isForkedChild()) {
        gpu::releaseScratch();
        observers::stop();
    }
    end();
    comm::stop();
}

}  // namespace quest::environment
