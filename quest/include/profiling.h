/** @file
 * Where the time goes: regions, the built-in profile and the kernels' attributes. See docs/profiling.md.
 *
 * Under MPI every rank makes the same calls, except for the `get` functions.
 */
#ifndef QUEST_PROFILING_H
#define QUEST_PROFILING_H

#include "quest/include/linkage.h"
#include "quest/include/types.h"

/// The totals of one kernel, copy, wait, message or region. Under MPI, numbers are means over the ranks.
typedef struct {
    const char* name;    ///< Lasts until the next profile is stopped.
    const char* kind;    ///< "kernel", "copy", "wait", "message", "region" or "total".
    const char* device;  ///< "cpu" or "gpu"; blank for a region or the total.
    const char* bound;   ///< "memory" or "arithmetic", whichever needs longer at its peak rate; blank without a kernel.

    double numCalls;
    double numKernels;  ///< The kernels launched.
    double numGates;    ///< The gates that those applied.
    double seconds;
    double minSeconds;  ///< Of any rank.
    double maxSeconds;
    double bytesMoved;  ///< Estimated. A byte that is read and written counts twice.
    double flops;
    double rooflineShare;  ///< The time that the kernels need at the measured peak rates, over `seconds`.
    double reserved[16];
} QuESTProfileEntry;

QUEST_BEGIN_C_LINKAGE

/** @name Regions
 * Regions nest, in one stack for the whole process. While a profile or tool is watching, both calls submit every
 * register's queued gates, so that each counts where it was called. They do not wait for the GPU.
 */

/// Opens a named region, inside any that is open.
void pushQuESTRegion(const char* name);

/// Closes the innermost open region.
void popQuESTRegion(void);

/** @name The profile */

/// Synchronises every register and starts recording afresh.
void startQuESTProfile(void);

/// Synchronises every register and stops recording. The first profile on a device also measures its peak rates.
void stopQuESTProfile(void);

/// Writes the last stopped profile. `destination` is as QUEST_PROFILE: "1" for a table on standard error, or a file
/// ending in .txt, .json, .csv, .html or .trace.
void saveQuESTProfile(const char* destination);

/// Does as setting QUEST_PROFILE would: starts recording, and has finalizeQuESTEnv() write the profile there. A
/// destination that cannot be written is refused now.
void setQuESTProfileOutput(const char* destination);

/// The entries of the last stopped profile, numbered from 0, longest first.
int getQuESTNumProfileEntries(void);
QuESTProfileEntry getQuESTProfileEntry(int index);

/// The last stopped profile as one region.
QuESTProfileEntry getQuESTProfileTotal(void);

/** @name Kernel attributes
 * Kernels and attributes are numbered from 0. These functions need no environment.
 */

/// The number of kernels, and each one's name and description.
int getQuESTNumKernels(void);
const char* getQuESTKernelName(int index);
const char* getQuESTKernelHelp(const char* kernel);

/// Attributes have RAJAPerf's names, such as "Complexity" and "BytesMoved/Rep".
int getQuESTNumKernelAttributes(void);
const char* getQuESTKernelAttributeName(int index);

/// The value as text, which lasts until this thread's next call. An attribute that depends on a launch's arguments is
/// the mean in the last stopped profile, or null if the kernel did not run there.
const char* getQuESTKernelAttribute(const char* kernel, const char* attribute);

QUEST_END_C_LINKAGE

#endif
