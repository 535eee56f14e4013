/** @file
 * The outermost level of planning: a rank's own index bits are the tile, and an exchange changes the qubits in it.
 *
 * `map` gives each qubit's index bit, before and after. All of this is collective.
 */
#pragma once

#include <vector>

#include "core/backend/shard.hpp"
#include "core/planner/passes.hpp"

namespace quest {

/// As runInPasses, with as few exchanges as it can find. Qubits stay where an exchange puts them.
void runOnRanks(std::vector<Operation> operations, Shard& shard, BitMap& map, QubitOrder order);

/// Takes the qubits, which must fit, off the rank bits with at most one exchange.
void makeLocal(Mask qubits, Shard& shard, BitMap& map);

/// Puts qubits[k] at rank bit k.
void splitOn(const std::vector<int>& qubits, Shard& shard, BitMap& map);

}  // namespace quest
