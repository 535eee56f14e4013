/** @file
 * Reorders a circuit's steps, within what commutes, so that few of its wires are in use at once.
 *
 * Every step runs as soon as its wires are open and the steps that it cannot overtake have run, so the only choice is
 * which wire to open next. The search looks for the wire that can be finished by opening the fewest others. Its
 * work is bounded by a multiple of the number of steps.
 */
#pragma once

#include "circuit/step_table.hpp"

namespace quest::circuit {

void orderForFewWires(FlatCircuit& circuit, StepTable& table);

}  // namespace quest::circuit
