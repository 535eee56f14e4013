/** @file
 * Random circuits for batches, and the energies and gradients that the oracle gives them.
 */
#pragma once

#include <functional>

#include "core/backend/batch.hpp"
#include "support/random.hpp"

namespace quest::test {

/// Has fixed operations of every kind, rotations with and without controls, runs of gates on one qubit, numbers that
/// several rotations share, and each kind of formula. The formulas are smooth at the values of `randomBatchValues`.
BatchCircuit randomBatchCircuit(Random& random, int numQubits, int numGates);

/// A row for each member, of values between -3 and 3.
std::vector<double> randomBatchValues(Random& random, const BatchCircuit& circuit, Index numMembers);

struct MemberResult {
    double energy = 0;  ///< The weighted sum of `energies`, which `gradient` belongs to.
    std::vector<double> gradient;
    std::vector<double> energies;
    oracle::Vector state;
};

/// `values` is one member's row. The fixed operations are unitary only to the precision of `Real`, which limits how
/// well an adjoint gradient can agree.
MemberResult expectedMember(const BatchCircuit& circuit, const double* values, oracle::Vector initial = {},
                            const double* weights = nullptr);

/// Gates on the row qubits and their conjugates on the column qubits, with weak channels between them.
BatchCircuit randomDensityBatchCircuit(Random& random, int numQubits, int numGates);

using MakeBatchRunner = std::function<std::unique_ptr<BatchRunner>(const BatchCircuit&, const BatchSpec&)>;

/// Asks runners for every kind of result, from the zero state or from others, and compares the last member with the
/// oracle.
void checkBatchResults(const MakeBatchRunner& makeRunner, Random& random, BatchCircuit circuit, Index numMembers,
                       bool hasInitialStates);

}  // namespace quest::test
