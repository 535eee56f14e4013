#include "core/environment/environment.hpp"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "core/backend/backends.hpp"
#include "core/backend/network.hpp"
#include "core/distribution/ranks.hpp"
#include "core/environment/job.hpp"
#include "core/environment/variables.hpp"
#include "core/observers/observers.hpp"
#include "core/random/generator.hpp"
#include "core/registers/capacity.hpp"
#include "core/settings/settings.hpp"
#include "core/tuning/in_force.hpp"
#include "core/validation/checks.hpp"

namespace quest::environment {

namespace {

enum class Phase : std::uint8_t { unborn, live, ended };

std::atomic<Phase> phase{Phase::unborn};
std::mutex starting;
bool hasForked = false;

/// Never destroyed, so that a program may finalise from its own static destructors.
const State* state = nullptr;

void checkFlags(Request request) {
    for (const auto& [name, flag] : {std::pair{"useDistrib", request.distribution},
                                     {"useGpuAccel", request.gpu},
                                     {"useMultithread", request.threads}})
        require(flag >= automatic && flag <= 1, "{} is {}. Pass 1 to demand it, 0 to decline it, or -1 for automatic.",
                name, flag);
    insist(request.distribution != 1 || QUEST_COMPILE_MPI != 0,
           "Distribution was demanded, but this build has no MPI. Pass 0 or -1, or rebuild with QUEST_ENABLE_MPI.");
}

std::string whyNoGpu(int flag) {
    if (flag == 0) return "the program declined it";
    std::string reason = gpu::whyUnavailable().value_or("");
    insist(flag != 1 || reason.empty(), "A GPU was demanded, but none can be used: {}", reason);
    return reason;
}

bool resolve(int flag, bool isOffered, Index numBits, Setting threshold) {
    return isOffered && (flag == automatic ? numBits >= settings::get(threshold) : flag != 0);
}

/// What each rank can find out and refuse by itself.
State examine(Request request) {
    State found;
    found.isGpuSharingEnabled = readGpuSharing();
    found.defaultEpsilon = readDefaultEpsilon();
    checkFlags(request);
    insist(request.threads != 1 || QUEST_COMPILE_OMP != 0,
           "Threads were demanded, but this build has no OpenMP. Pass 0 or -1, or rebuild with QUEST_ENABLE_OMP.");
    found.whyNoGpu = whyNoGpu(request.gpu);
    insist(countBits(ranks::count()) == 1, "There are {} ranks. Start a power of two, such as {} or {}.",
           ranks::count(), 1 << ranks::numBits(), 2 << ranks::numBits());
    return found;
}

bool shouldDistribute(const RegisterSpec& replicated, int flag) {
    const int numRankBits = ranks::numBits();
    if (numRankBits == 0 || flag == 0) return false;
    insist(flag != 1 || replicated.numQubits >= numRankBits,
           "{} ranks cannot share {} qubits, since each must hold {}. Use at least {} qubits, or fewer ranks.",
           ranks::count(), replicated.numQubits, replicated.isDensityMatrix ? "a column" : "an amplitude", numRankBits);
    if (flag != automatic) return true;
    const Index numLocalBits = Index{replicated.numQubits} * (replicated.isDensityMatrix ? 2 : 1) - numRankBits;
    return replicated.numQubits >= numRankBits && (numLocalBits >= settings::get(Setting::minQubitsForDistribution) ||
                                                   replicated.numQubits > maxQubitsOnAllRanks(replicated));
}

/// OpenMP's threads, the GPU's driver and MPI do not survive a fork.
void continueInChild() {
    hasForked = true;
    comm::disown();
    cpu::useOneThread();
    State reduced = *state;
    reduced.isMultithreaded = reduced.isDistributed = reduced.isMpiUserOwned = false;
    if (std::exchange(reduced.isGpuAccelerated, false))
        reduced.whyNoGpu = "this process was forked from one that had started the GPU. Spawn it instead.";
    state = new State(std::move(reduced));
}

}  // namespace

void start(Request request, bool userOwnsMpi, const void* communicator) {
    const std::scoped_lock lock(starting);
    insist(phase != Phase::live, "The QuEST environment is already initialised. Initialise it once.");
    insist(phase != Phase::ended, "The QuEST environment was finalised, and a process cannot initialise it again.");

    joinRanks(QUEST_COMPILE_MPI != 0 && std::abs(request.distribution) == 1, userOwnsMpi, communicator);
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
    state = new State(std::move(fresh));
    generator::keepForksIndependent();
    pthread_atfork(nullptr, nullptr, continueInChild);
    phase = Phase::live;
}

void stop() {
    requireLive();
    // The GPU's memory and the profile's file are the parent's.
    if (!hasForked) {
        gpu::releaseScratch();
        observers::stop();
    }
    phase = Phase::ended;
    comm::stop();
}

void seedFromEntropy() { generator::seed(ranks::fromRoot(generator::entropy()), generator::Origin::entropy); }

bool isLostToFork(const RegisterSpec& spec) {
    return hasForked && (spec.device == Device::gpu || spec.numRankBits > 0);
}

bool isLive() { return phase == Phase::live; }

const State& current() {
    const Phase now = phase;
    insist(now != Phase::unborn, "The QuEST environment is not initialised. Call initQuESTEnv first.");
    insist(now != Phase::ended, "The QuEST environment was finalised. Call finalizeQuESTEnv last.");
    return *state;
}

RegisterSpec deploy(int numQubits, bool isDensityMatrix, Request request, Precision precision) {
    const State& offered = current();
    insist(numQubits >= 1, "The number of qubits is {}. Make it at least 1.", numQubits);
    checkFlags(request);
    insist(request.gpu != 1 || offered.isGpuAccelerated, "A GPU was demanded, but the environment uses none: {}",
           offered.whyNoGpu);
    insist(request.threads != 1 || offered.isMultithreaded,
           "Threads were demanded, but the environment is not multithreaded. Pass 0 or -1.");

    insist(request.distribution != 1 || offered.isDistributed,
           "Distribution was demanded, but the environment is not distributed. Pass 0 or -1.");

    const auto placed = [&](int numRankBits) {
        const Index numBits = Index{numQubits} * (isDensityMatrix ? 2 : 1) - numRankBits;
        const bool usesGpu = resolve(request.gpu, offered.isGpuAccelerated, numBits, Setting::minQubitsForGpu);
        return RegisterSpec{numQubits,
                            isDensityMatrix,
                            precision,
                            usesGpu ? Device::gpu : Device::cpu,
                            resolve(request.threads, offered.isMultithreaded, numBits, Setting::minQubitsForThreads),
                            numRankBits};
    };
    return placed(shouldDistribute(placed(0), request.distribution) ? ranks::numBits() : 0);
}

}  // namespace quest::environment
