/** @file
 * Gives each wire a place in a state, from its first step to its last. A later wire can have the same place, once the
 * earlier one has been measured.
 */
#pragma once

#include "circuit/step_table.hpp"

namespace quest::circuit {

/// The most wires that are in use at once.
int peakOf(const FlatCircuit& circuit);

/// The qubits of the result are places. A wire is measured to make room only once there are `numPlaces`, which is at
/// least the peak. The time for each wire grows with the number of places.
FlatCircuit placeWires(const FlatCircuit& circuit, StepTable& table, int numPlaces);

}  // namespace quest::circuit
