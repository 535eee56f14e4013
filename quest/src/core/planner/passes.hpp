/** @file
 * Runs a list of operations on a store in as few memory passes as it can find.
 */
#pragma once

#include <vector>

#include "core/backend/store.hpp"

namespace quest {

enum class QubitOrder : std::uint8_t { any, restored };

/// How many sets of qubits a search should try for each group, so that planning costs a small share of running.
int planningEffort(const StoreSpec& store);

/// `map` gives each qubit's index bit, before and after. The operations, from Queue::take, name the index bits of
/// before. Each pass is submitted as soon as it is known, so a GPU works while the rest is planned.
void runInPasses(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order);

/// What is carried through the parts of a flush. It names the index bits of the moment.
struct FlushState {
    Controls untouched;  ///< Admits every amplitude that is not zero.

    /// What did not run because of isInterrupted(). Once there is any, nothing more runs.
    std::vector<Operation> unfinished;
};

void runInPasses(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, FlushState& flush);

}  // namespace quest
