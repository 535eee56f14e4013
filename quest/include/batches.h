/** @file
 * One circuit for many sets of values: expectations, their derivatives, probabilities, states and counts.
 * This is an addition to QuEST's API, and quest.h does not include it. docs/batches.md has more.
 */
#ifndef QUEST_BATCHES_H
#define QUEST_BATCHES_H

#include "quest/include/gradients.h"
#include "quest/include/observables.h"

/// The sets of a batch, and where their results go. Start from zeros, and fill in what is wanted.
///
/// Each array has a row for each set. A result is found only if its array is not null. A complex number is two doubles,
/// of which the real part is first. Below, n is getCircuitNumQubits().
typedef struct {
    qindex numSets;
    const double* values;         ///< As in calcCircuitEnergies().
    const double* initialStates;  ///< Normalised vectors of 2^n amplitudes. Null stands for the zero state.

    /// One for each set. Without them, every set takes the options' seed, or else draws one of its own.
    const unsigned long long* seeds;

    const SparsePauliSum* observables;  ///< Null stands for the options' one observable.
    qindex numObservables;
    const double* weights;  ///< Of each observable in the sum that `gradients` differentiates. Null stands for ones.

    const int* qubits;  ///< Those of `probabilities`; the first is an outcome's lowest bit. Null stands for all.
    int numQubits;

    /// Whether the arrays of doubles are in the GPU's memory. The call first waits for all work on the GPU.
    bool isOnGpu;

    /// If true, a call that is refused or cancelled may have written some results, and no result may overlap another
    /// array. This saves a copy of the results.
    bool mayWriteEarly;

    double* expectations;       ///< One for each observable, before the terminal measurements.
    double* expectationErrors;  ///< Their standard errors over shots. They are 0 unless shots end in different states.
    double* gradients;          ///< The derivative of the observables' weighted sum by each variable.
    double* jacobians;          ///< A gradient for each observable, one after another.
    double* probabilities;      ///< Of each outcome of `qubits`, before the terminal measurements.
    double* states;             ///< The 2^n amplitudes that setQuregToCircuit() gives a state vector.
    double* densityMatrices;    ///< The 4^n that it gives a density matrix, column by column.

    /// What runCircuit() gives, without the uses of noise rules. Pass each to destroyShotCounts() afterwards.
    ShotCounts* counts;

    qindex reserved[8];
} CircuitBatch;

QUEST_BEGIN_C_LINKAGE

/// Finds a batch's results. The sets of a small circuit run together, and others run on several threads if that is
/// faster. The circuit's own values stay as they are.
///
/// Where noise or measurements make shots differ, expectations and probabilities are means over the options' shots.
/// Derivatives are as in calcCircuitGradients(), and the expectations that come with them are exact.
///
/// The result describes the last set, but its time is the total, and it has no counts to destroy. If the call is
/// refused or cancelled, nothing is written. An error that depends on one set names it.
CircuitResult runCircuitBatch(Circuit circuit, CircuitOptions options, const CircuitBatch* batch);

/// Runs each circuit with its own options, and writes what runCircuit() gives for it. Small circuits are spread over
/// the threads, and a seed's counts do not depend on their number. The lists may repeat a circuit or options.
///
/// If one circuit is refused, the error names it and nothing is written. If one is cancelled, every result says so.
void runCircuitList(const Circuit* circuits, const CircuitOptions* options, qindex numCircuits, CircuitResult* results);

/** @name Arrays on the GPU, for programs that do not link its runtime */

/// The number of the environment's GPU among those that are visible, or -1 if it has none.
int getQuESTGpuOrdinal(void);

/// Allocates the GPU's memory. Its contents are undefined.
double* createQuESTGpuArray(qindex numDoubles);

/// Copies between any two arrays on the GPU or the host, after waiting for all work on the GPU.
void copyQuESTGpuArray(double* destination, const double* source, qindex numDoubles);

/// Frees what createQuESTGpuArray() returned. Null is ignored.
void destroyQuESTGpuArray(double* array);

QUEST_END_C_LINKAGE

#endif
