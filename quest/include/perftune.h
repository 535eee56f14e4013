/** @file
 * Settings that tune performance. Every valid value gives the same results, within rounding.
 *
 * A call beats the environment variable of the setting's name, which beats the CMake option of that name.
 * docs/tuning.md lists the settings. Names may be in any letter case, with or without "QUEST_".
 * Settings are shared by all threads and registers. Values can be read or set once the environment is initialised.
 */
#ifndef QUEST_PERFTUNE_H
#define QUEST_PERFTUNE_H

#include "quest/include/coherence.h"
#include "quest/include/linkage.h"
#include "quest/include/profiling.h"
#include "quest/include/types.h"

/// The numeric value of a setting that the library is left to choose.
#define QUEST_AUTO (-1)

QUEST_BEGIN_C_LINKAGE

/// The threads in each block of a GPU kernel. While the setting is `auto`, this is the compiled default.
int getQuESTNumGpuThreadsPerBlock(void);

/// Takes a positive multiple of the warp size up to the GPU's limit; without a GPU, of 32 up to 1024.
void setQuESTNumGpuThreadsPerBlock(int numThreadsPerBlock);

/// Other spellings of the two functions above.
int getQuESTGpuThreadsPerBlock(void);
void setQuESTGpuThreadsPerBlock(int numThreadsPerBlock);

/// The settings are numbered from 0. Their names and help are constant strings, and need no environment.
int getQuESTNumSettings(void);
const char* getQuESTSettingName(int index);
const char* getQuESTSettingHelp(const char* name);

/// The value as text, such as "128", "auto" or "4MiB". It lasts until this thread asks for the same setting again.
const char* getQuESTSetting(const char* name);

/// Where the value came from, as a constant string such as "call", "environment" or "compiled".
const char* getQuESTSettingSource(const char* name);

/// Takes the value as the setting's environment variable would. Blank text resets the setting.
void setQuESTSetting(const char* name, const char* value);

/// The same for settings whose values are numbers or QUEST_AUTO. Sizes are in bytes.
qindex getQuESTNumericSetting(const char* name);
void setQuESTNumericSetting(const char* name, qindex value);

/// Withdraws the value that a call gave, so that the environment's or the compiled one holds again.
void resetQuESTSetting(const char* name);

QUEST_END_C_LINKAGE

#endif
