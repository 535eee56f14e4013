#include "core/state/environment.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "core/backend/backends.hpp"
#include "core/backend/network.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/base/generator.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/capacity.hpp"

namespace quest::environment {

namespace {

enum class Phase : std::uint8_t { unstarted, live, ended };

std::atomic<Phase> phase{Phase::unstarted};
bool hasForked = false;

/// The state is never destroyed, so that a program may finalise from its own static destructors.
const State* state = nullptr;

bool resolve(int flag, bool isOffered, Index numBits, Setting threshold) {
    return isOffered && (flag == automatic ? numBits >= settings::get(threshold) : flag != 0);
}

bool shouldDistribute(const RegisterSpec& replicated, int flag) {
    const int numRankBits = ranks::numBits();
    if (numRankBits == 0 || flag == 0) return false;
    checkAlways(flag != 1 || replicated.numQubits >= numRankBits,
                "{} ranks cannot share {} qubits, since each must hold {}. Use at least {} qubits, or fewer ranks.",
                ranks::count(), replicated.numQubits, replicated.isDensityMatrix ? "a column" : "an amplitude",
                numRankBits);
    if (flag != automatic) return true;
    const Index numLocalBits = Index{replicated.numQubits} * (replicated.isDensityMatrix ? 2 : 1) - numRankBits;
    return replicated.numQubits >= numRankBits && (numLocalBits >= settings::get(Setting::minQubitsForDistribution) ||
                                                   replicated.numQubits > maxQubitsOnAllRanks(replicated));
}

/// A state that the home GPU cannot hold is split, unless it may go to the CPU and would be better off there.
RegisterSpec fitted(RegisterSpec spec, bool mayLeaveGpu, const std::optional<splitting::Purpose>& purpose) {
    if (purpose) spec.maxBytesPerGpu = splitting::allowanceFor(spec, *purpose);
    // Register asks for the free memory in any case, so a state that has no choice need not ask twice.
    const bool isSettled = !mayLeaveGpu && (spec.maxBytesPerGpu != 0 || !purpose);
    if (spec.device == Device::cpu || isSettled || spec.numQubits <= maxQubitsOnAllRanks(spec)) return spec;
    RegisterSpec onCpu = spec;
    onCpu.device = Device::cpu;
    onCpu.maxBytesPerGpu = 0;
    if (mayLeaveGpu && spec.numQubits <= maxQubitsOnAllRanks(onCpu))
        return purpose && splitting::isPreferred(spec, *purpose) ? spec : onCpu;
    if (purpose)
        if (const std::optional<std::string> reason = splitting::whyForbidden(spec, *purpose))
            refuseForSize(spec, *reason);
    return spec;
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

void checkFlags(Request request) {
    for (const auto& [name, flag] : {std::pair{"useDistrib", request.distribution},
                                     {"useGpuAccel", request.gpu},
                                     {"useMultithread", request.threads}})
        checkIfValidating(flag >= automatic && flag <= 1,
                          "{} is {}. Pass 1 to demand it, 0 to decline it, or -1 for automatic.", name, flag);
    checkAlways(
        request.distribution != 1 || QUEST_COMPILE_MPI != 0,
        "Distribution was demanded, but this build has no MPI. Pass 0 or -1, or rebuild with QUEST_ENABLE_MPI.");
}

void checkUnstarted() {
    checkAlways(phase != Phase::live, "The QuEST environment is already initialised. Initialise it once.");
    checkAlways(phase != Phase::ended,
                "The QuEST environment was finalised, and a process cannot initialise it again.");
}

void begin(State fresh) {
    state = new State(std::move(fresh));
    generator::keepForksIndependent();
    pthread_atfork(nullptr, nullptr, continueInChild);
    phase = Phase::live;
}

void end() { phase = Phase::ended; }

bool isForkedChild() { return hasForked; }

void seedFromEntropy() { generator::seed(ranks::fromRoot(generator::entropy()), generator::Origin::entropy); }

bool isLostToFork(const RegisterSpec& spec) {
    return hasForked && (spec.device == Device::gpu || spec.numRankBits > 0);
}

bool isLive() { return phase == Phase::live; }

const State& current() {
    const Phase now = phase;
    checkAlways(now != Phase::unstarted, "The QuEST environment is not initialised. Call initQuESTEnv first.");
    checkAlways(now != Phase::ended, "The QuEST environment was finalised. Call finalizeQuESTEnv last.");
    return *state;
}

RegisterSpec deploy(int numQubits, bool isDensityMatrix, Request request, Precision precision,
                    const std::optional<splitting::Purpose>& purpose) {
    const State& offered = current();
    checkAlways(numQubits >= 1, "The number of qubits is {}. Make it at least 1.", numQubits);
    checkFlags(request);
    checkAlways(request.gpu != 1 || offered.isGpuAccelerated, "A GPU was demanded, but the environment uses none: {}",
                offered.whyNoGpu);
    checkAlways(request.threads != 1 || offered.isMultithreaded,
                "Threads were demanded, but the environment is not multithreaded. Pass 0 or -1.");

    checkAlways(request.distribution != 1 || offered.isDistributed,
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
    return fitted(placed(shouldDistribute(placed(0), request.distribution) ? ranks::numBits() : 0),
                  request.gpu == automatic, purpose);
}

void joinRanks(bool isWanted, bool userOwnsMpi, const void* communicator) {
    // An earlier start that was refused has stayed in the job, so that its ranks could report the error together.
    comm::leave();
    const bool isProgramsMpi = comm::isMpiRunning() && !comm::ownsMpi();
    checkAlways(userOwnsMpi || !isProgramsMpi,
                "The program has initialised MPI itself. Call initCustomMpiQuESTEnv, and say that it owns MPI.");
    if (!isWanted) return;
    checkAlways(!userOwnsMpi || comm::isMpiRunning(),
                "The program owns MPI, but it is not running. Call MPI_Init first.");
    comm::start(userOwnsMpi, communicator, ranks::leave);
}

void bindRanksToGpus(bool mayShare) {
    if (ranks::count() == 1) return;
    gpu::DeviceId own{};
    ranks::agree([&] { own = gpu::selectHome(); });
    std::vector<gpu::DeviceId> all = ranks::concatenate(&own, 1);
    std::ranges::sort(all);
    const auto numGpus = std::unique(all.begin(), all.end()) - all.begin();
    ranks::agree([&] {
        checkAlways(mayShare || numGpus == ranks::count(),
                    "There are {} ranks, but they have only {} GPUs. Start one rank for each GPU, or set "
                    "QUEST_PERMIT_NODES_TO_SHARE_GPU=1.",
                    ranks::count(), numGpus);
    });
}

void exitJob(const std::string& text, std::FILE* stream, int status) {
    const bool isCommon = comm::areAllFailing();
    if (!isCommon || ranks::isRoot()) {
        std::cout.flush();
        std::fflush(stdout);
        (stream == stdout ? std::cout : std::cerr)
            << (isCommon ? "" : fmt::format("On rank {}: ", ranks::own())) << text << std::flush;
    }
    // A launcher kills the job when one rank exits, so all wait until the root has printed.
    if (!isCommon || !comm::areAllFailing()) comm::abortJob();
    comm::stop();
    std::exit(status);
}

}  // namespace quest::environment
