/** @file
 * Chooses the qubits to simulate, the method and the device, by their estimated cost. It allocates no state.
 */
#pragma once

#include <cmath>

#include "circuit/dry_run.hpp"
#include "circuit/flat_circuit.hpp"
#include "simulate/options.hpp"

namespace quest::circuit {

/// The amplitudes of more qubits cannot be indexed.
inline constexpr int maxVectorQubits = 58;

struct Plan {
    std::vector<int> places;  ///< As in RunContext.
    int numQubits = 0;
    bool isDensityMatrix = false;
    bool isDoubled = false;    ///< Whether two such registers must fit.
    int numScratchCopies = 0;  ///< Of a density matrix, for wide channels.
    bool mayFork = false;      ///< Whether shots could have different histories.
    Index numOperations = 0;   ///< Of one history, for reports of progress.

    // Rough estimates, which serve only to choose a device and how to use it.
    double numHistories = 1;
    double numSnapshotVisits = 0;  ///< Of all the histories.
    double numUpdates = 0;         ///< The operations of all the histories.
    double numMemoryPasses = 0;    ///< Of all the histories, besides those that apply operations.
    double cpuSeconds = 0;
    double gpuSeconds = 0;          ///< With one history at a time.
    double waveSeconds = HUGE_VAL;  ///< With many on the GPU at once.
};

/// Needs no environment, and never starts the GPU's driver.
Plan makePlan(const Program& program, const DryRun& dryRun, const RunOptions& options);

/// The plan for a flat circuit on a state vector. Each of its qubits is simulated.
Plan makePlan(const FlatCircuit& circuit, const RunOptions& options);

/// What a run on one state would take, however wide that is.
struct RunSize {
    int numQubits = 0;
    double fixedSeconds = 0;  ///< By costs that are the same on every machine.
};

RunSize sizeOfRun(const Program& program, const DryRun& dryRun, const RunOptions& options);
RunSize sizeOfRun(const FlatCircuit& circuit, const RunOptions& options);

/// Refuses a state that is too wide for any machine.
void checkIndexAllows(const Program& program, const Plan& plan, const RunOptions& options);

/// Refuses a program that prepares a density matrix, at that instruction. `remedy` says how to get one.
void checkNeedsNoDensityMatrix(const Program& program, std::string_view remedy);

/// The options' observable, if any, on the register's qubits.
std::vector<PauliTerm> placedObservable(const Plan& plan, const RunOptions& options);

/// Whether the GPU would save more time than its driver takes to start.
bool repaysStartingGpu(const Plan& plan);

/// Chooses the register for a plan in the live environment. If the register does not fit, the error points at the
/// declaration of the first qubit too many. The call is collective only if isShared holds for its result.
RegisterSpec deploy(const BoundProgram& bound, const Plan& plan, const RunOptions& options);

/// Whether a run on such a register needs every rank.
bool isShared(const RegisterSpec& spec, const RunOptions& options);

/// Of the circuit, the inputs and the options on which ranks must agree.
Fingerprint fingerprintOf(const BoundProgram& bound, const RunOptions& options);

/// Collective. Refuses ranks whose circuits, inputs or options differ.
void checkSameOnAllRanks(const BoundProgram& bound, const RunOptions& options);

}  // namespace quest::circuit
