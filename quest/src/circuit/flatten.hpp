/** @file
 * Turns a program into a flat circuit, by running it once for all shots.
 */
#pragma once

#include "circuit/flat_circuit.hpp"

namespace quest::circuit {

struct FlattenOptions {
    /// Whether the final state matters, and not only its samples. If so, no measurement waits past a step on its qubit,
    /// and every reset takes effect. The state is the one before the terminal measurements.
    bool keepsState = false;

    std::int64_t maxSteps = std::int64_t{1} << 22;
};

/// The qubits are the declared ones. A step names one that the dry run finds undisturbed only as an operand that a
/// Pauli channel cannot flip.
///
/// There is no result if the program loops on an outcome, does arithmetic with one, takes too many steps or has an
/// error on any path; nor if it has a snapshot, a measurement basis, a preparation of a density matrix or a readout
/// error on several bits. The interpreter runs those.
std::optional<FlatCircuit> flatten(const BoundProgram& bound, const FlattenOptions& options = {});

}  // namespace quest::circuit
