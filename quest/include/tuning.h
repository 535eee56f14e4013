/** @file
 * Measures the best settings for this machine, and keeps them in a tuning profile. See docs/tuning.md.
 *
 * Under MPI every rank makes the same calls, except for the `get` functions.
 */
#ifndef QUEST_TUNING_H
#define QUEST_TUNING_H

#include "quest/include/linkage.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

#include <stdbool.h>

/// What tuneQuEST() measures. Start from getQuESTTuningOptions().
typedef struct {
    double seconds;  ///< The time budget. A run of the workload is never cut short.
    int numQubits;   ///< 0 tunes up to three sizes, as large as the budget allows.
    int isDensityMatrix;
    int useGpuAccel;  ///< 1 tunes the GPU, 0 the CPU, and -1 the GPU if the environment has one.
    bool isSinglePrecision;

    /// Acts on a register in a random state, and must do the same each time. Null runs the built-in workloads.
    void (*workload)(Qureg qureg, void* context);

    /// If it is not null, it is called between runs with the fraction that is done. It returns false to cancel.
    bool (*onProgress)(double fraction, void* context);

    void* context;
    const char* outputFile;  ///< A tuning profile to make or to add to, or null.
    qindex reserved[8];
} QuESTTuningOptions;

/// What tuning found for one size of register.
typedef struct {
    int numQubits;  ///< Each qubit of a density matrix counts twice.
    bool isGpuAccelerated;
    bool isComplete;    ///< False if the budget ran out before every candidate was tried.
    int numCandidates;  ///< Those that were measured.
    double secondsBefore;
    double secondsAfter;
    const char* changes;  ///< "NAME=VALUE" for each setting that changed, between spaces. Lasts until the next tuning.
    qindex reserved[8];
} QuESTTuningResult;

/// One gate of a built-in workload.
typedef struct {
    const char* name;  ///< As in OpenQASM, such as "u3" or "cx".
    int numQubits;
    int numAngles;
    int qubits[3];  ///< The controls, and then the targets.
    double angles[3];
} QuESTWorkloadGate;

QUEST_BEGIN_C_LINKAGE

/// Options for 30 seconds on the built-in workloads, with no file. It needs no environment.
QuESTTuningOptions getQuESTTuningOptions(void);

/// Times candidates, checking that each gives the same state, and puts the best in force as a tuning profile.
/// Settings that a call or a variable gave are left as they are. Other threads should not use the library meanwhile.
/// Returns the number of sizes tuned. If it is cancelled, that is 0 and nothing has changed.
int tuneQuEST(QuESTTuningOptions options);

/// The results of the last tuning, numbered from 0, smallest size first.
QuESTTuningResult getQuESTTuningResult(int index);

/// Replaces the tuning profile in force, as QUEST_TUNING_PROFILE would. "none" leaves none, and "" the compiled one, if
/// any.
void loadQuESTTuningProfile(const char* fn);

/// The origin of the tuning profile in force: a path, "compiled", "tuneQuEST" or "none". The text is valid until the
/// tuning profile changes.
const char* getQuESTTuningProfile(void);

/// The number of built-in workloads, which tuning and `quest bench` run. No workload function needs an environment.
int getQuESTNumWorkloads(void);

/// The name of a built-in workload, such as "qft". They are numbered from 0.
const char* getQuESTWorkloadName(int index);

/// Returns the number of gates in a built-in workload on 4 to 63 qubits, and writes at most `maxNumGates` of them.
/// The seed chooses the angles and the pairs of qubits.
int getQuESTWorkloadGates(QuESTWorkloadGate* gates, int maxNumGates, const char* name, int numQubits, unsigned seed);

QUEST_END_C_LINKAGE

#endif
