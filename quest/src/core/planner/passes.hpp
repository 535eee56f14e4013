/** @file
 * Runs a list of operations in as few memory passes, and exchanges between ranks, as the search can find.
 *
 * In every function, `map` gives each qubit's index bit, before and after. The operations come from Queue::take, and
 * name the index bits as they were before the call.
 */
#pragma once

#include <span>
#include <vector>

#include "core/backend/store.hpp"

namespace quest {

class Shard;

enum class QubitOrder : std::uint8_t { any, restored };

/// What the steps of one flush hand on to each other. Each step leaves it in terms of the current index bits.
struct FlushState {
    Controls untouched{};  ///< The index bits on which all non-zero amplitudes agree, and their values.
    bool isUntouchedCertain = false;
    bool isInterruptible = true;

    /// The operations that did not run because of isInterrupted(). Once there are any, nothing more runs.
    std::vector<Operation> unfinished{};
};

/// How many sets of qubits a search should try for each group, so that planning costs a small share of running.
int planningEffort(const StoreSpec& store);

/// By a greedy search, so it is quick and may overestimate.
bool takesMorePassesThan(int numPasses, std::span<const Operation> operations, const Store& store);

/// No operation may be wide. It submits each pass as soon as it is known, so a GPU works while the rest is planned.
void runInPasses(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, FlushState& flush);

/// As runInPasses, but allows wide operations, and first takes out the parts that have a cheaper method than whole
/// passes (schedule.cpp). Unless FlushState::untouched is certain, it checks that against the amplitudes first.
void runOnStore(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, FlushState& flush);

// The rest are collective (exchanges.cpp).

/// As runInPasses, with as few exchanges as it can find. Qubits stay where an exchange puts them.
void runOnRanks(std::vector<Operation> operations, Shard& shard, BitMap& map, QubitOrder order);

/// Takes the qubits, which must fit, off the rank bits with at most one exchange.
void makeLocal(Mask qubits, Shard& shard, BitMap& map);

/// Puts qubits[k] at rank bit k.
void splitOn(const std::vector<int>& qubits, Shard& shard, BitMap& map);

}  // namespace quest
