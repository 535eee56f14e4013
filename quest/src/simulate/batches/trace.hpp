/** @file
 * Runs a program once to find the circuit that it gives for all values of its variables, if there is one such circuit.
 */
#pragma once

#include "core/backend/batch.hpp"
#include "simulate/batches/readout.hpp"
#include "simulate/batches/task.hpp"

namespace quest::circuit {

struct Trace {
    BatchCircuit circuit{};
    Plan plan{};
    DryRun dryRun{};

    bool roundsValues = false;                     ///< Whether values must first be rounded to their inputs' types.
    std::vector<std::complex<double>> prepared{};  ///< The pure state that the program itself starts from, if any.
    std::vector<int> measuredQubits{};             ///< Of the probabilities.
    std::optional<Readout> readout{};              ///< For counts.
};

/// Returns whether any variables are rounded as they come in. A tape does not see conversions, so this throws
/// NotBatchable if any other may round.
bool checkRounding(const Program& program);

/// It returns nothing if the circuit's structure could depend on the values, if a runner cannot express the query, or
/// if the program fails for the first set. The binder must outlive the result.
std::optional<Trace> traceForBatch(const Batch& query, SetBinder& binder, const RunOptions& options);

}  // namespace quest::circuit
