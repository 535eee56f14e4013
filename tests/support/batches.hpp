/** @file
 * Random circuits for batches, and the energies and gradients that the oracle gives them.
 */
#pragma once

#include "core/backend/batch.hpp"
#include "support/random.hpp"

namespace quest::test {

/// Has fixed operations of every kind, rotations with and without controls, runs of gates on one qubit, numbers that
/// several rotations share, and each kind of formula. The formulas are smooth at the values of `randomBatchValues`.
BatchCircuit randomBatchCircuit(Random& random, int numQubits, int numGates);

/// A row for each member, of values between -3 and 3.
std::vector<double> randomBatchValues(Random& random, const BatchCircuit& circuit, Index numMembers);

struct MemberResult {
    double energy = 0;
    std::vector<double> gradient;
};

/// `values` is one member's row. The fixed operations are unitary only to the precision of `Real`, which limits how
/// well an adjoint gradient can agree.
MemberResult expectedMember(const BatchCircuit& circuit, const double* values);

}  // namespace quest::test
