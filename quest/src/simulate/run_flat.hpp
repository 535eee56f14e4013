/** @file
 * Runs the shots of a flat circuit on state vectors: in the shot tree, or in waves on a GPU if that should be faster.
 * A seed gives the same counts either way.
 */
#pragma once

#include "circuit/flat_circuit.hpp"
#include "simulate/plan.hpp"
#include "simulate/sampling.hpp"

namespace quest::circuit {

struct FlatJob {
    const FlatCircuit& circuit;
    std::vector<Index> registerSizes;     ///< Of the counts. They add up to the number of the circuit's outputs.
    std::vector<PauliTerm> observable{};  ///< On the register's qubits. It stands for that of the options.

    /// If set, this makes the runner for waves, in place of the GPU, and whatever the costs.
    std::function<std::unique_ptr<ShotRunner>(const ShotCircuit&)> makeRunner{};

    /// Larger groups need too much memory for their samples, so the tree divides them first.
    Index maxShotsInWave = BitSampler::manyShots - 1;
};

/// `bound` is the program that the circuit came from. It has no snapshots, and the options neither save the state nor
/// model the run. The plan is either that program's or the circuit's own, and its places serve the circuit's qubits.
/// The call is collective as deploy() says. The result's number of gates is left at 0.
RunResult runFlat(const BoundProgram& bound, const FlatJob& job, const Plan& plan, const RunOptions& options);

}  // namespace quest::circuit
