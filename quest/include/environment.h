/** @file
 * Starting and ending the library.
 *
 * Starting reads the environment variables. `QUEST_DEFAULT_VALIDATION_EPSILON` is a real number of at least 0, and
 * `QUEST_PERMIT_NODES_TO_SHARE_GPU` is 0 or 1. The others are in perftune.h.
 */
#ifndef QUEST_ENVIRONMENT_H
#define QUEST_ENVIRONMENT_H

#include "quest/include/linkage.h"
#include "quest/include/program_defaults.h"

#include <stdbool.h>

/// The deployments that registers may use.
typedef struct {
    bool isMultithreaded;
    bool isGpuAccelerated;
    bool isDistributed;
    bool isMpiUserOwned;      ///< The program, not the library, starts and ends MPI.
    bool isCuQuantumEnabled;  ///< Always false.
    int isGpuSharingEnabled;  ///< The value of QUEST_PERMIT_NODES_TO_SHARE_GPU.
    int isMpiGpuAware;
    int rank;            ///< 0 when not distributed.
    int numNodes;        ///< 1 when not distributed.
    bool isHipCompiled;  ///< These five tell what the build has, whether or not it is in use.
    bool isCudaCompiled;
    bool isGpuCompiled;
    bool isOmpCompiled;
    bool isMpiCompiled;
    int reserved[14];
} QuESTEnv;

QUEST_BEGIN_C_LINKAGE

/// Starts the library with every deployment that the build and the machine offer. A process starts it once.
void initQuESTEnv(void);

/// Starts the library. Each flag is 1 to demand a deployment, 0 to forbid it, or -1 to use it if it is there. With
/// `useGpuAccel` 0, the GPU's driver is never started.
void initCustomQuESTEnv(int useDistrib, int useGpuAccel, int useMultithread);

/// Finishes all work and frees the library's caches. The program's objects are not destroyed.
void finalizeQuESTEnv(void);

/// Returns once all earlier work on every register has finished. Call it before reading a clock.
void syncQuESTEnv(void);

/// Prints the build, the hardware, each setting with its source, and the largest registers that fit.
void reportQuESTEnv(void);

/// 1 between initialisation and finalisation, otherwise 0. It may be called at any time.
int isQuESTEnvInit(void);

/// A copy of the environment's description.
QuESTEnv getQuESTEnv(void);

QUEST_END_C_LINKAGE

#endif
