/** @file
 * The Hamiltonian of the energy workload.
 */
#pragma once

#include "quest/include/paulis.h"

namespace quest::cli {

/// Shaped like a molecule's: every Z and ZZ, one single excitation a qubit, and then double excitations.
PauliStrSum molecularSum(int numQubits, std::size_t numTerms);

}  // namespace quest::cli
