/** @file
 * The energy of a circuit's state and its gradient, at one set of parameters or at many.
 * This is an addition to QuEST's API, and quest.h does not include it. docs/gradients.md has more.
 *
 * The energy is the expectation of the options' observable, from the zero state and before the terminal measurements.
 * A circuit's variables are the real numbers among its parameters: one for each `float` or `angle` input, and one for
 * each element of an array of those, in order of declaration and with the last index running fastest. Its other inputs
 * keep the values that setCircuitParam() gave them. Under MPI every rank calls with the same arguments and gets the
 * same results.
 */
#ifndef QUEST_GRADIENTS_H
#define QUEST_GRADIENTS_H

#include "quest/include/circuit.h"
#include "quest/include/linkage.h"
#include "quest/include/types.h"

QUEST_BEGIN_C_LINKAGE

/** @name Variables */

/// The length of a set of values, and of a gradient. It needs no environment.
qindex getCircuitNumVariables(Circuit circuit);

/// How many of the variables belong to a parameter, numbered as in getCircuitParamName(). It is 0 if that is not real.
qindex getCircuitParamNumVariables(Circuit circuit, int index);

/// A variable's name, such as `theta` or `weights[2][0]`. The text lasts until this thread's next call.
const char* getCircuitVariableName(Circuit circuit, qindex index);

/** @name Evaluation */

/// Writes the energy for each of `numSets` sets of values to `energies`. batches.h has other results.
///
/// `values` holds the sets one after another, and the circuit's own values stay as they are. If `values` is null,
/// `numSets` must be 1, and those of setCircuitValues() are used, or else the circuit's own. With noise, a reset or a
/// mid-circuit measurement, each energy is the expectation that runCircuit() gives.
///
/// The result describes the last set, but its times are totals, and it has no counts to destroy. If the call is refused
/// or cancelled, nothing is written.
CircuitResult calcCircuitEnergies(Circuit circuit, CircuitOptions options, const double* values, qindex numSets,
                                  double* energies);

/// The same, and writes each energy's derivative by every variable to `gradients`, laid out as `values` is. `energies`
/// may be null.
///
/// It uses the adjoint method, which takes the time of a few energies however many variables there are. It needs two
/// registers, and uses up to 0.3 of a third if there is room. With noise, the registers are density matrices. It
/// refuses a mid-circuit measurement, a reset of a state vector, and a variable that steers a branch, a loop or an
/// index.
CircuitResult calcCircuitGradients(Circuit circuit, CircuitOptions options, const double* values, qindex numSets,
                                   double* energies, double* gradients);

/// Gives every variable its value for the runs that use these options, in place of the circuit's own. The values are
/// copied, and the circuit does not change, so threads can share it. Null removes them.
void setCircuitValues(CircuitOptions options, const double* values, qindex numValues);

/// applyCircuit(), with the options' values, noise and seed.
void applyCircuitWithOptions(Qureg qureg, Circuit circuit, CircuitOptions options);

QUEST_END_C_LINKAGE

#endif
