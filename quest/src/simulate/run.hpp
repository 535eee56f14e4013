/** @file
 * Runs a program from start to finish.
 */
#pragma once

#include "circuit/dry_run.hpp"
#include "simulate/options.hpp"
#include "simulate/shots/replicas.hpp"

namespace quest::circuit {

/// The sizes of the bit registers of a program's counts.
std::vector<Index> registerSizesOf(const Program& program);

/// `options.noise` must outlive the result.
BoundProgram bindProgram(const Program& program, const InputValues& inputs, const RunOptions& options);

/// Simulates the shots on a new register. `dryRun` must be that of `bound`.
RunResult run(const BoundProgram& bound, const DryRun& dryRun, const RunOptions& options);

/// Applies one shot, without its snapshots and terminal measurements, to a register in any state. It uses the options'
/// noise and seed. Circuit qubit q is the register's qubit q.
void applyTo(Register& state, const BoundProgram& bound, const RunOptions& options);

/// As applyTo, but starts from the zero state.
void setToShot(Register& state, const BoundProgram& bound, const RunOptions& options);

/// Samples these qubits of a register. The first qubit is the lowest bit.
Counts sampleQubits(Register& state, std::span<const int> qubits, Index numShots, std::uint64_t seed);

}  // namespace quest::circuit
