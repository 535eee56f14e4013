// Whole programs that jobs.cmake starts under a launcher, to see how they begin and end.
#include "quest/include/config.h"

#if QUEST_COMPILE_MPI
#include <mpi.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>

#include "api/support/lifecycle.hpp"
#include "quest.h"
#include "quest/include/distribution.h"
#include "support/child_process.hpp"

namespace quest::test {

namespace {

void simulate() {
    const Qureg qureg = createForcedQureg(6);
    applyHadamard(qureg, 5);
    reportScalar("ranks " + std::to_string(qureg.numNodes), calcProbOfQubitOutcome(qureg, 5, 1));
    destroyQureg(qureg);
    finalizeQuESTEnv();
}

const ChildProgram fails("fails", [](const std::string& how) {
    initCustomQuESTEnv(1, 0, 0);
    const bool isOdd = getQuESTEnv().rank % 2 == 1;
    if (how == "setting" && isOdd) setQuESTSetting("QUEST_EXECUTION", "deferred");
    if (how == "memory") {
        const rlimit limit{rlim_t{1} << 30, rlim_t{1} << 30};
        if (isOdd) setrlimit(RLIMIT_AS, &limit);
        createForcedQureg(28);
    }
    if (how == "early" && isOdd) return finalizeQuESTEnv();
    if (how == "angle") {
        const Qureg qureg = createForcedQureg(6);
        applyRotateX(qureg, 0, isOdd ? 1 : 2);
        calcTotalProb(qureg);
    }
    if (how == "columns") createForcedDensityQureg(3);
    if (how == "all" || how == "some") applyHadamard(createForcedQureg(6), how == "all" || isOdd ? 57 : 0);
    simulate();
});

/// Reports its job, and then runs a shell command if it has one.
const ChildProgram describes("describes", [](const std::string& command) {
    const int numTasks = getQuESTNumLaunchedTasks();
    initCustomQuESTEnv(-1, 0, 0);
    const QuESTEnv env = getQuESTEnv();
    if (env.rank == 0) std::printf("%d of %d tasks, aware %d\n", env.numNodes, numTasks, env.isMpiGpuAware);
    std::fflush(stdout);
    // NOLINTNEXTLINE(bugprone-command-processor): a user's program may start its children so.
    if (command != "alone" && env.rank == 0 && std::system(command.c_str()) != 0) exitQuESTWithError("no child", 1);
    finalizeQuESTEnv();
});

const ChildProgram ownsMpi("ownsMpi", [](const std::string& how) {
    MPI_Init(nullptr, nullptr);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank >= 1 ? 0 : MPI_UNDEFINED, rank, &pair);
    if (how == "unsaid") initQuESTEnv();
    if (how == "world" || how == "early") initCustomMpiQuESTEnv(1, true, 0, 0);
    if (how == "part" && pair != MPI_COMM_NULL) {
#if QUEST_COMPILE_SUBCOMM
        initCustomMpiCommQuESTEnv(pair, 0, 0);
#else
        environment::start({1, 0, 0}, true, static_cast<const void*>(&pair));
#endif
    }
    if (how == "early" && rank == 1) {
        MPI_Finalize();
        return;
    }
    if (isQuESTEnvInit() == 1) simulate();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) std::puts("MPI lives on");
    MPI_Finalize();
});

}  // namespace

}  // namespace quest::test
#endif
