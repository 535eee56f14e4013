/** @file
 * Lowers a flat circuit to the form that a device runs for many shots at once.
 */
#pragma once

#include "simulate/flat_runner.hpp"

namespace quest::circuit {

/// Decisions keep their numbers. There is no result if the circuit has a preparation, a gate that is not one operation,
/// a Kraus channel that is not narrow, or a channel with more branches than a decision can tell apart.
std::optional<ShotCircuit> lowerToShotCircuit(const PlacedCircuit& circuit, int numQubits,
                                              std::span<const PauliTerm> observable, bool wantsSamples);

}  // namespace quest::circuit
