/** @file
 * Runs a program once to find the circuit that it gives for all values of its variables, if there is one such circuit.
 */
#pragma once

#include "circuit/variables.hpp"
#include "core/backend/batch.hpp"
#include "simulate/plan.hpp"

namespace quest::circuit {

struct Trace {
    BatchCircuit circuit;
    Plan plan;
    Index numGates = 0;  ///< As the program counts them.
};

/// `inputs` holds one set of values, and the options have an observable. It returns nothing if the circuit's structure
/// could depend on the values, if a batch cannot express it, or if the program fails at these values.
std::optional<Trace> traceForBatch(const Program& program, const Variables& variables, InputValues inputs,
                                   RunOptions options);

}  // namespace quest::circuit
