#include "quest/include/environment.h"

#include "api/reports/environment_report.hpp"
#include "api/reports/style.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/handles.hpp"
#include "api/support/launcher.hpp"
#include "api/support/lifecycle.hpp"
#include "core/backend/network.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/environment.hpp"
#include "quest/include/distribution.h"
#include "quest/include/experimental.h"

using namespace quest;
using namespace quest::api;

// Programs refer to this weakly, which would not bring a file of its own out of a static library.
void questNoteThreadsPerBlock(int numThreads) { settings::noteProgramsThreadsPerBlock(numThreads); }

void initQuESTEnv() {
    call(__func__, [&] { environment::start({}); });
}

void initCustomQuESTEnv(int useDistrib, int useGpuAccel, int useMultithread) {
    call(__func__, [&] { environment::start({useDistrib, useGpuAccel, useMultithread}); });
}

void initCustomMpiQuESTEnv(int useDistrib, bool userOwnsMpi, int useGpuAccel, int useMultithread) {
    call(__func__, [&] { environment::start({useDistrib, useGpuAccel, useMultithread}, userOwnsMpi); });
}

#if QUEST_COMPILE_SUBCOMM
void initCustomMpiCommQuESTEnv(MPI_Comm questComm, int useGpuAccel, int useMultithread) {
    call(__func__,
         [&] { environment::start({1, useGpuAccel, useMultithread}, true, static_cast<const void*>(&questComm)); });
}
#endif

bool isQuESTUnderLauncher() {
    return call(__func__, [] { return launcher::claimRole() == launcher::Role::rank && QUEST_COMPILE_MPI != 0; });
}

int getQuESTNumLaunchedTasks() { return launcher::numTasks(); }

void broadcastQuESTBytes(void* bytes, size_t numBytes) {
    call(__func__, [&] {
        if (numBytes > 0) ranks::broadcast(nonNull(bytes, "bytes"), numBytes);
    });
}

void checkQuESTBytesAgree(const void* bytes, size_t numBytes) {
    call(__func__, [&] {
        const auto* const first = static_cast<const char*>(numBytes > 0 ? nonNull(bytes, "bytes") : bytes);
        ranks::noteSharedWork(Fingerprint().add(std::string_view(first, numBytes)));
        ranks::barrier();
    });
}

void exitQuESTWithError(const char* message, int status) {
    environment::exitJob(std::string(message != nullptr ? message : "") + "\n", stderr, status);
}

void finalizeQuESTEnv() {
    call(__func__, [&] {
        environment::requireLive();
        ranks::leave();
        forEachRegister([](Register& each) {
            try {
                each.synchronise();
            } catch (const Interruption&) {  // NOLINT(bugprone-empty-catch): an interrupted program must still end.
            }
        });
        environment::stop();
    });
}

void syncQuESTEnv() {
    call(__func__, [&] {
        environment::requireLive();
        synchroniseAll();
        ranks::barrier();
    });
}

void reportQuESTEnv() {
    call(__func__, [&] { reports::currentStyle().printLines(reports::describeEnvironment()); });
}

int isQuESTEnvInit() { return environment::isLive() ? 1 : 0; }

QuESTEnv getQuESTEnv() {
    return call(__func__, [&] {
        const environment::State& state = environment::current();
        QuESTEnv env{};
        env.isMultithreaded = state.isMultithreaded;
        env.isGpuAccelerated = state.isGpuAccelerated;
        env.isMpiUserOwned = state.isMpiUserOwned;
        env.isGpuSharingEnabled = state.isGpuSharingEnabled ? 1 : 0;
        env.isDistributed = state.isDistributed;
        env.isMpiGpuAware = comm::world().isGpuAware.value_or(false) ? 1 : 0;
        env.rank = ranks::own();
        env.numNodes = ranks::count();
        env.isHipCompiled = QUEST_COMPILE_HIP != 0;
        env.isCudaCompiled = QUEST_COMPILE_CUDA != 0 && !env.isHipCompiled;  // The macro means any GPU.
        env.isGpuCompiled = env.isHipCompiled || env.isCudaCompiled;
        env.isOmpCompiled = QUEST_COMPILE_OMP != 0;
        env.isMpiCompiled = QUEST_COMPILE_MPI != 0;
        return env;
    });
}

int modeflag::USE_AUTO = -1;
