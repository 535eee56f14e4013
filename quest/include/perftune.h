/** @file
 * Settings that tune performance. Every valid value gives the same results, within rounding.
 *
 * A call beats the environment variable of the setting's name, which beats a tuning profile, which beats the CMake
 * option of that name. A kernel's own block size beats the overall one from the same source or a weaker one.
 * docs/tuning.md lists the settings. Names may be in any letter case, with or without "QUEST_".
 * Settings are shared by all threads and registers. Values can be read or set once the environment is initialised.
 */
#ifndef QUEST_PERFTUNE_H
#define QUEST_PERFTUNE_H

#include "quest/include/coherence.h"
#include "quest/include/linkage.h"
#include "quest/include/profiling.h"
#include "quest/include/tuning.h"
#include "quest/include/types.h"

/// The numeric value of a setting that the library is left to choose.
#define QUEST_AUTO (-1)

/// What the library runs on. The strings are constant.
typedef struct {
    const char* cpuName;
    const char* simdTarget;   ///< The instruction set of the CPU's kernels, such as "AVX2".
    const char* gpuPlatform;  ///< "CUDA", "HIP", or "none" in a build without a GPU back end.
    const char* gpuName;      ///< From here on, fields are blank or 0 unless the environment uses a GPU.
    const char* gpuArchitecture;
    int numMultiprocessors;
    int warpSize;
    int maxThreadsPerBlock;
    bool hasDoubleTensorCores;
    qindex maxSharedBytesPerBlock;
    qindex gpuMemoryBytes;
    qindex reserved[16];
} QuESTHardware;

QUEST_BEGIN_C_LINKAGE

/// Describes this rank's processors.
QuESTHardware getQuESTHardware(void);

/// The threads in each block of a GPU kernel. While the setting is `auto`, this is the compiled default.
int getQuESTNumGpuThreadsPerBlock(void);

/// Takes a positive multiple of the warp size up to the GPU's limit; without a GPU, of 32 up to 1024.
void setQuESTNumGpuThreadsPerBlock(int numThreadsPerBlock);

/// Other spellings of the two functions above.
int getQuESTGpuThreadsPerBlock(void);
void setQuESTGpuThreadsPerBlock(int numThreadsPerBlock);

/// The threads that work on a multithreaded register: always a positive number, and 1 in a build without OpenMP.
int getQuESTNumCpuThreads(void);

/// Takes a positive number, or QUEST_AUTO for as many as OpenMP would use. The program's own OpenMP state is untouched.
void setQuESTNumCpuThreads(int numThreads);

/// The settings are numbered from 0. Their names and help are constant strings, and need no environment.
int getQuESTNumSettings(void);
const char* getQuESTSettingName(int index);
const char* getQuESTSettingHelp(const char* name);

/// The value as text, such as "128", "auto" or "4MiB". It lasts until this thread asks for the same setting again.
/// If a tuning profile has values for several sizes of register, this is the one for the largest.
const char* getQuESTSetting(const char* name);

/// Where the value came from, as a constant string: "call", "environment", "profile" or "compiled".
const char* getQuESTSettingSource(const char* name);

/// Takes the value as the setting's environment variable would. Blank text resets the setting.
void setQuESTSetting(const char* name, const char* value);

/// The same for settings whose values are numbers or QUEST_AUTO. Sizes are in bytes.
qindex getQuESTNumericSetting(const char* name);
void setQuESTNumericSetting(const char* name, qindex value);

/// Withdraws the value that a call gave, so that the next source's holds again.
void resetQuESTSetting(const char* name);

QUEST_END_C_LINKAGE

#endif
