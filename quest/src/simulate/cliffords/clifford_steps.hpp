/** @file
 * Describes a Clifford circuit with Pauli noise, for a front end that hands it to a stabilizer simulator.
 */
#pragma once

#include "circuit/machine.hpp"
#include "simulate/options.hpp"

namespace quest::circuit {

/// The JSON text that getCircuitCliffordSteps() in cliffords.h describes. Any other circuit is refused at the first
/// instruction that makes it so.
std::string describeCliffordSteps(const BoundProgram& bound, const RunOptions& options);

}  // namespace quest::circuit
