#include "quest/include/environment.h"

#include "api/boundary.hpp"
#include "api/handles.hpp"
#include "core/environment/environment.hpp"
#include "core/reports/environment_report.hpp"
#include "core/reports/style.hpp"
#include "quest/include/experimental.h"

using namespace quest;
using namespace quest::api;

void initQuESTEnv() {
    call(__func__, [&] { environment::start({}); });
}

void initCustomQuESTEnv(int useDistrib, int useGpuAccel, int useMultithread) {
    call(__func__, [&] { environment::start({useDistrib, useGpuAccel, useMultithread}); });
}

void initCustomMpiQuESTEnv(int useDistrib, bool userOwnsMpi, int useGpuAccel, int useMultithread) {
    call(__func__, [&] { environment::start({useDistrib, useGpuAccel, useMultithread}, userOwnsMpi); });
}

void finalizeQuESTEnv() {
    call(__func__, [&] {
        environment::requireLive();
        synchroniseAll();
        environment::stop();
    });
}

void syncQuESTEnv() {
    call(__func__, [&] {
        environment::requireLive();
        synchroniseAll();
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
        env.numNodes = 1;
        return env;
    });
}

int modeflag::USE_AUTO = -1;
