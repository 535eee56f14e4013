/** @file
 * Seeds, validation switches and report formats. Each function needs a live environment.
 */
#ifndef QUEST_DEBUG_H
#define QUEST_DEBUG_H

#include "quest/include/types.h"

QUEST_BEGIN_C_LINKAGE

/** @name Seeds */

/// Reseeds the generator behind measurements, random states and Trotter shuffles. The same seeds and calls give the
/// same outcomes.
void setQuESTSeeds(unsigned* seeds, int numSeeds);

/// Reseeds with four fresh values from the system's entropy, as initialisation does.
void setQuESTSeedsToDefault(void);

/// How many seeds were last set.
int getQuESTNumSeeds(void);

/// Copies the last seeds to `seeds`, which has room for getQuESTNumSeeds() values.
void getQuESTSeeds(unsigned* seeds);

/** @name Validation */

/// Sets the function that receives the name of a refused call, and the reason. The handler may exit, throw or return;
/// the refused call has changed nothing, and returns zeros. The default handler, which null restores, prints both and
/// exits.
void setQuESTInputErrorHandler(void (*callback)(const char* func, const char* msg));

/// Turns the checks of arguments on, as they are at first.
void setQuESTValidationOn(void);

/// Turns the checks off, except those without which a call would reach outside its memory.
void setQuESTValidationOff(void);

/// Sets the tolerance of numerical checks, such as unitarity; 0 turns them off. Every object's cached `isApprox` flags
/// become unknown.
void setQuESTValidationEpsilon(qreal eps);

/// Restores the tolerance to QUEST_DEFAULT_VALIDATION_EPSILON if that was set, otherwise to the precision's default.
void setQuESTValidationEpsilonToDefault(void);

/// The tolerance of numerical checks.
qreal getQuESTValidationEpsilon(void);

/** @name Reports */

/// Limits the rows and columns that reports print, at first to 32 and 4. 0 means no limit.
void setQuESTMaxNumReportedItems(qindex numRows, qindex numCols);

/// Sets the significant figures of reported numbers, at first 5.
void setQuESTMaxNumReportedSigFigs(int numSigFigs);

/// Sets how many newlines end each report, at first 2. While it is 0, reports of several lines are refused.
void setQuESTNumReportedNewlines(int numNewlines);

/// Sets the four characters that reports print for I, X, Y and Z.
void setQuESTReportedPauliChars(const char* paulis);

/// Chooses how Pauli strings are printed: 0, the default, as `XIIZ`, or 1 as `Z0 X3`.
void setQuESTReportedPauliStrStyle(int style);

/** @name Resources */

/// The bytes of GPU scratch memory that the library holds: 0 without a GPU.
qindex getQuESTGpuCacheSize(void);

/// Frees the GPU scratch memory. Later calls allocate it again as they need it.
void clearQuESTGpuCache(void);

/// Writes which deployments are in use, as `CUDA=0 OpenMP=1 MPI=0 userOwnsMPI=0 threads=8 ranks=1 cuQuantum=0
/// gpuDirect=0 gpuPlatform=CUDA numGpuThreadsPerBlock=128`. The platform is the build's: `CUDA`, `HIP` or `none`.
void getQuESTEnvironmentString(char str[200]);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// setQuESTSeeds() from a vector.
void setQuESTSeeds(std::vector<unsigned> seeds);

/// The seeds that were last set.
std::vector<unsigned> getQuESTSeeds();

#endif

#endif
