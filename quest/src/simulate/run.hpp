/** @file
 * Runs a program from start to finish.
 */
#pragma once

#include "circuit/dry_run.hpp"
#include "simulate/options.hpp"

namespace quest::circuit {

/// Unwinds a run whose progress handler has returned false.
struct Cancelled : std::exception {};

/// `options.noise` must outlive the job.
BoundProgram bindProgram(const Program& program, const InputValues& inputs, const RunOptions& options);

/// Simulates the shots on a register of its own. `dry run` is the job's.
RunResult run(const BoundProgram& boundProgram, const DryRun& dryRun, const RunOptions& options);

/// One shot without its terminal measurements, on a register in any state. Circuit qubit q is the register's qubit q.
void applyTo(Register& state, const BoundProgram& boundProgram);

/// The same from the zero state, with the options' noise and seed, and normalised.
void setToShot(Register& state, const BoundProgram& boundProgram, const RunOptions& options);

/// Counts of these qubits of a register, the first being the lowest bit.
Counts sampleQubits(Register& state, std::span<const int> qubits, Index numShots, std::uint64_t seed);

}  // namespace quest::circuit
