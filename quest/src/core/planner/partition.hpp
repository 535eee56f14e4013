/** @file
 * Cuts a list of operations into as few groups as it can, each with only a few non-diagonal qubits.
 *
 * The groups may be exchanges, passes or stages. The result depends only on the arguments.
 */
#pragma once

#include <span>
#include <vector>

#include "core/planner/grouping.hpp"

namespace quest {

struct Group {
    Mask qubits = 0;
    std::vector<int> members;  ///< Footprint::position of its operations, in the order to apply them.
    int numFree = 0;  ///< So many at the end are free, and follow the group. A first group may have only those.
};

struct Partition {
    std::vector<Group> groups;
    bool isComplete = false;  ///< Whether the groups hold every operation.
};

/// A beam search for the first `maxGroups` groups, which tries about `effort` sets of qubits for each. A try takes a
/// few microseconds, and an effort of 1 is greedy.
Partition searchGroups(std::span<const Footprint> items, const GroupRules& rules, int effort, int maxGroups,
                       PlanRandom& random);

/// Groups all of the items.
std::vector<Group> partition(std::span<const Footprint> items, const GroupRules& rules, int effort);

/// Members are indices into `operations`.
inline std::vector<Group> partition(std::span<const Operation> operations, const GroupRules& rules, int effort = 1) {
    return partition(footprintsOf(operations), rules, effort);
}

}  // namespace quest
