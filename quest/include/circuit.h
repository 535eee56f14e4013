/** @file
 * OpenQASM circuits: load one, bind its parameters, and apply it to a register or run it for counts.
 * This is an addition to QuEST's API, and quest.h does not include it.
 *
 * Loading, binding and options need no environment, so a program can read its input before it starts a GPU. A fault in
 * a file reaches the error handler as `FILE:LINE:COLUMN: error: CAUSE`, with the line and a caret. Threads may share a
 * circuit or options while none changes them. docs/openqasm.md describes the languages, and docs/noise.md the noise.
 */
#ifndef QUEST_CIRCUIT_H
#define QUEST_CIRCUIT_H

#include "quest/include/linkage.h"
#include "quest/include/paulis.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

#include <stdbool.h>
#include <stddef.h>

/// A parsed or built circuit and the values of its parameters. Copies of the struct name the same circuit.
typedef struct {
    qindex handle;
} Circuit;

/// How to run a circuit. One set of options can serve many runs and many circuits.
typedef struct {
    qindex handle;
} CircuitOptions;

/// How often each outcome came up.
typedef struct {
    qindex handle;
    qindex numOutcomes;  ///< The number of distinct outcomes that occurred.
} ShotCounts;

/// How noise is simulated.
typedef enum {
    CIRCUIT_METHOD_AUTO = 0,         ///< Whichever should be faster.
    CIRCUIT_METHOD_DENSITY = 1,      ///< On a density matrix.
    CIRCUIT_METHOD_TRAJECTORIES = 2  ///< On a state vector, drawing the errors for each shot.
} CircuitMethod;

/// What a run is doing. Later releases may add values.
typedef enum { CIRCUIT_STAGE_SIMULATING = 0, CIRCUIT_STAGE_WRITING_STATE = 1 } CircuitStage;

/// Receives the estimated fraction of a `CircuitStage` that is done, on the thread that called runCircuit(). It returns
/// false to cancel the run.
typedef bool (*CircuitProgressHandler)(CircuitStage stage, double fraction, void* context);

/// What runCircuit() found, and how. Pass `counts` to destroyShotCounts() afterwards.
typedef struct {
    ShotCounts counts;
    bool wasCancelled;  ///< If so, `counts` is empty, no file was written, and the other fields mean nothing.

    qindex numShots;
    unsigned long long seed;  ///< Repeats the run.
    double expectation;       ///< Of the observable, if one was set.
    double expectationError;  ///< The standard error over shots. It is 0 if they all ended in one state.

    int numSimulatedQubits;  ///< The peak: the most qubits that one state held.
    qindex numGates;         ///< After expansion, in a typical shot.
    qindex numHistories;     ///< The distinct paths that shots took through noise and mid-circuit measurements.
    bool isDensityMatrix;
    bool isGpuAccelerated;
    int numRealBits;  ///< Of each part of an amplitude: 32 in single precision, 64 in double.
    int numThreads;   ///< Of the CPU.
    int numNodes;     ///< The ranks that shared the state.

    double simulationSeconds;
    double samplingSeconds;
    double observableSeconds;
    double writingSeconds;

    /// What a distributed state cost, or else zeros. The copies that mid-circuit measurements keep are not counted.
    qindex numPasses;  ///< The passes over each rank's memory, to apply gates and to move qubits.
    qindex numExchanges;
    double numBytesSent;  ///< By all ranks together.

    qindex numNoiseRules;  ///< Those of the noise model. getNoiseRuleUses() tells how often each acted.

    /// If the state was in parts, or else zeros. numPasses and numBytesSent then count its passes and copies.
    qindex numVisits;  ///< The times that its parts were brought through the GPUs.
    qindex numGpus;
    double numBytesOnGpus;
    double numBytesOnHost;

    qindex reserved[8];
} CircuitResult;

/// A built-in gate, of OpenQASM, Qiskit or Braket.
typedef struct {
    const char* name;  ///< As OpenQASM spells it. The text lasts as long as the program.
    int numAngles;
    int numControls;  ///< The controls are the gate's first operands.
    int numTargets;
} QuESTGateInfo;

/// The largest sizes that circuits and runs accept. docs/limits.md has the other limits.
typedef struct {
    qindex maxShots;
    int maxQubits;         ///< That a circuit declares.
    int maxMatrixQubits;   ///< Of a matrix that the builder takes, if memory holds it.
    int maxChannelQubits;  ///< Of a channel of Kraus matrices.
    qindex reserved[8];
} CircuitLimits;

QUEST_BEGIN_C_LINKAGE

/// setQuESTInputErrorHandler(), except that it needs no environment, so it can catch the faults of an early load.
void setQuESTEarlyErrorHandler(void (*callback)(const char* func, const char* msg));

/** @name Gates and limits */

/// The number of names of built-in gates. A gate with several names, such as `cx` and `cnot`, counts once for each.
int getQuESTNumGates(void);

/// Describes a built-in gate, numbered from 0. The numbers may change between releases, so look gates up by name.
QuESTGateInfo getQuESTGateInfo(int index);

/// Returns the limits, so that a front end can refuse a value at the call that gave it.
CircuitLimits getCircuitLimits(void);

/** @name Circuits */

/// Reads OpenQASM 2 or 3. Files that it includes are looked for beside it.
Circuit createCircuitFromFile(const char* fn);

/// Reads OpenQASM from a string. Files that it includes are looked for in the working directory.
Circuit createInlineCircuit(const char* str);

/// Reads OpenQASM from `numBytes` bytes, as if they were the file `name`.
Circuit createCircuitFromBuffer(const char* bytes, size_t numBytes, const char* name);

/// Frees a circuit.
void destroyCircuit(Circuit circuit);

/// The declared qubits, or one more than the highest physical qubit. The first declared is qubit 0.
int getCircuitNumQubits(Circuit circuit);

/// The number of files that the circuit includes, directly or not. The built-in gate libraries are not counted.
int getCircuitNumIncludes(Circuit circuit);

/// The path by which an included file was read, numbered from 0. It lasts as long as the circuit.
const char* getCircuitIncludePath(Circuit circuit, int index);

/// The number of `input` declarations, or of a builder's parameters and arrays of them.
int getCircuitNumParams(Circuit circuit);

/// The name of a parameter, numbered from 0. It lasts as long as the circuit.
const char* getCircuitParamName(Circuit circuit, int index);

/// Gives an `input` its value for later runs, without parsing again. An integer input takes only a whole number.
void setCircuitParam(Circuit circuit, const char* name, double value);

/// The same for any type, from a constant expression such as "pi/2", "true", "0110" or "{0.1, 0.2}". For a real
/// input the arithmetic is real, so "1/2" is 0.5. For an integer input, a division that leaves a remainder is refused.
void setCircuitParamFromStr(Circuit circuit, const char* name, const char* value);

/** @name Registers */

/// Applies a circuit, fused, to the lowest qubits of a state vector or density matrix, in whatever state.
///
/// Terminal measurements are left out, so that sampleQureg() can follow; so is the change of basis that a result
/// pragma gives them. Other measurements and resets take effect, drawing from the library's generator. A fault that
/// shows only after such a draw leaves the register part way.
void applyCircuit(Qureg qureg, Circuit circuit);

/// Measures the qubits `numShots` times without changing the state, drawing from the library's generator. `qubits[0]`
/// is the rightmost bit of an outcome.
ShotCounts sampleQureg(Qureg qureg, const int* qubits, int numQubits, qindex numShots);

/// The same, drawing from `seed` alone. The library's generator is left as it was.
ShotCounts sampleQuregWithSeed(Qureg qureg, const int* qubits, int numQubits, qindex numShots, unsigned long long seed);

/** @name Options */

/// Options for 1,024 shots without noise, in the precision of `qreal`, on the device that should be faster.
CircuitOptions createCircuitOptions(void);

/// Frees options.
void destroyCircuitOptions(CircuitOptions options);

/// Sets an option from text, as `quest run` does for the flag of the same name. The names are `shots`, `seed`,
/// `device`, `distribute`, `precision`, `method` and `threads`, and docs/command.md gives their values. If a value is
/// refused, the message begins with the option's name.
///
/// `patience` is for a front end that has another simulator to turn to. A circuit whose whole state does not fit is
/// refused if its live qubits would take more than about that many seconds of one core. The default, 0, sets no limit.
void setCircuitOption(CircuitOptions options, const char* name, const char* value);

/// Takes from 1 to 10^15 shots.
void setCircuitShots(CircuitOptions options, qindex numShots);

/// A seed gives the same counts on every device, bar ties within rounding. The default is drawn from the library's
/// generator.
void setCircuitSeed(CircuitOptions options, unsigned long long seed);

/// 1 demands the GPU, 0 forbids it, and -1 uses it if the environment has one and it should be faster.
void setCircuitGpuAccel(CircuitOptions options, int useGpuAccel);

/// 1 divides the state among the environment's ranks unless it has too few qubits, 0 keeps it whole, and -1
/// chooses as createQureg() does. A run whose state is divided needs every rank, with the same circuit and options.
/// Any other run is the calling rank's own.
void setCircuitDistribution(CircuitOptions options, int useDistrib);

/// If true, every run needs every rank. Ranks that each hold the whole state divide the work, and all get the result.
/// Ranks that bring different circuits or options are refused, and a run that one rank cancels ends on all.
void setCircuitCollective(CircuitOptions options, bool isCollective);

/// Takes 32 for single precision or 64 for double.
void setCircuitPrecision(CircuitOptions options, int numRealBits);

/// Chooses between a density matrix and trajectories.
void setCircuitMethod(CircuitOptions options, CircuitMethod method);

/// Reads a noise model now. Null removes it.
void setCircuitNoiseFromFile(CircuitOptions options, const char* fn);

/// The same from the JSON text itself.
void setCircuitNoiseFromStr(CircuitOptions options, const char* json);

/// Asks for the expectation of a sum with real coefficients, before the terminal measurements. The sum is copied.
void setCircuitObservable(CircuitOptions options, PauliStrSum sum);

/// The same from a file, with dense or indexed terms, which is read now. Null removes the observable.
void setCircuitObservableFromFile(CircuitOptions options, const char* fn);

/// Asks for the state before the terminal measurements, as a NumPy file that appears whole or not at all. A path that
/// cannot be written is refused now. If shots can end in different states, the run must have one shot. Null removes it.
void setCircuitStateFile(CircuitOptions options, const char* fn);

/// Sets a function that is called between batches of gates, groups of shots and pieces of the state's file. It receives
/// `CIRCUIT_STAGE_WRITING_STATE` before a file is made. Null removes it.
void setCircuitProgressHandler(CircuitOptions options, CircuitProgressHandler handler, void* context);

/** @name Runs */

/// Whether this run demands the GPU, or is long enough to repay starting one. It needs no environment and starts no
/// driver, so it can decide the flag of initCustomQuESTEnv(). It refuses the faults that a dry run can find.
bool isCircuitWorthGpu(Circuit circuit, CircuitOptions options);

/// Runs a circuit from the zero state, on a register of its own.
CircuitResult runCircuit(Circuit circuit, CircuitOptions options);

/// Sets a register to the state in which one shot from the zero state ends, before its terminal measurements. Of the
/// options, only the values, the noise and the seed count. A density matrix takes the noise whole, and a state vector
/// draws it.
void setQuregToCircuit(Qureg qureg, Circuit circuit, CircuitOptions options);

/// Plans one shot for `numNodes` ranks, a power of two, with no state and no MPI. It models the GPU only if the options
/// demand one. The result has a run's description and costs, but no counts, expectation or times.
CircuitResult planCircuit(Circuit circuit, CircuitOptions options, int numNodes);

/** @name Counts */

/// An outcome's bits, in Qiskit's order: bit 0 is rightmost, and a space separates registers, of which the last
/// declared is leftmost. Outcomes are numbered from 0 in ascending order. The text lasts until this thread's next call.
const char* getShotOutcome(ShotCounts counts, qindex index);

/// How many shots gave an outcome.
qindex getShotCount(ShotCounts counts, qindex index);

/// How many times a noise rule acted in one shot of the run that gave `counts`, as a mean over the shots. Rules are
/// numbered from 0 in the model's order. A rule acts wherever its channel is applied, whether or not an error follows.
double getNoiseRuleUses(ShotCounts counts, qindex rule);

/// Frees counts.
void destroyShotCounts(ShotCounts counts);

QUEST_END_C_LINKAGE

#endif
