/** @file
 * A store with no amplitudes, for which the real planner can plan a state of any size.
 */
#pragma once

#include <memory>

#include "core/backend/store.hpp"

namespace quest {

/// It has the tiles of a real one. Its kernels do nothing, and find all outcomes equally likely.
std::unique_ptr<Store> makeModelStore(const StoreSpec& spec);

}  // namespace quest
