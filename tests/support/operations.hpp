/** @file
 * Random operations with each structure that kernels exploit, and what the oracle makes of them.
 */
#pragma once

#include "core/backend/store.hpp"
#include "support/random.hpp"

namespace quest::test {

/// The members of `bits`, in a random order.
oracle::Qubits shuffled(Random& random, Mask bits);

/// The operation has at most `maxNonDiagonal` non-diagonal qubits, all in `allowed`, and any diagonal qubits.
/// Its norm is near 1.
Operation randomOperation(Random& random, int numBits, Mask allowed, int maxNonDiagonal);

/// The pass has a random tile, whose bits it permutes half of the time.
Pass emptyPass(Random& random, int numBits, TileShape shape);

oracle::Vector afterOperation(const Operation& operation, const oracle::Vector& amps);

/// The amplitude at index j goes to index map(j).
oracle::Vector afterPermutation(const BitMap& map, const oracle::Vector& amps);

oracle::Vector afterPass(const Pass& pass, oracle::Vector amps);

}  // namespace quest::test
