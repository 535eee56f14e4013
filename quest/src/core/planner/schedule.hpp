/** @file
 * Runs a list of operations on one store, taking the parts that have a cheaper way than whole passes out of it.
 */
#pragma once

#include "core/planner/passes.hpp"

namespace quest {

/// As runInPasses, except that Course::untouched is only a belief.
void runOnStore(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, Course& course);

}  // namespace quest
