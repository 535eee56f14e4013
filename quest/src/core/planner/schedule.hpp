/** @file
 * Runs a list of operations on one store, taking the parts that have a cheaper way than whole passes out of it.
 */
#pragma once

#include <span>
#include <vector>

#include "core/backend/store.hpp"
#include "core/planner/passes.hpp"

namespace quest {

// Finds stretches of classical logic, which only move amplitudes, that would take many passes.

/// Positions in a list of operations; `last` is one past the end.
struct ReversibleRun {
    Index first, last;
};

std::vector<ReversibleRun> findReversibleRuns(std::span<const Operation> operations, const Store& store);

/// Offers a run to Store::tryFlips.
bool tryReversibleRun(std::span<const Operation> run, Store& store);

// Spares a circuit that starts from a basis state the cost of the qubits that it has not yet moved.
//
// Those qubits' index bits and values form a Controls, which admits every amplitude that is not zero.

/// Whether the savings should exceed the cost of isZeroOutside.
bool isWorthChecking(Controls untouched, const Store& store);

/// Reads the state once. Programs write through raw pointers unannounced, so what an initialisation left is not
/// trusted.
bool isZeroOutside(Controls untouched, Store& store);

/// Rewrites the operations so that none reads a bit that is still untouched. NOTs on such bits are applied at once, and
/// leave them untouched with new values.
std::vector<Operation> simplifyUntouched(std::vector<Operation> operations, Store& store, Controls& untouched);

/// Removes and returns as many operations as can run first while `numOutside` of the untouched bits stay so.
std::vector<Operation> takeLightCone(std::vector<Operation>& operations, Mask untouched, int numOutside,
                                     const Store& store);

/// As runInPasses, except that FlushState::untouched is only a belief.
void runOnStore(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, FlushState& flush);

}  // namespace quest
