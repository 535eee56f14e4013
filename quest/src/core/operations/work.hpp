/** @file
 * The memory traffic and arithmetic that an operation needs.
 */
#pragma once

#include "core/backend/store.hpp"
#include "core/launch/launch.hpp"

namespace quest {

/// For the operation applied on its own to a whole store.
Work workOf(const Operation& operation, const StoreSpec& store);

}  // namespace quest
