/** @file
 * The memory traffic and arithmetic that an operation needs.
 */
#pragma once

#include "core/backend/store.hpp"
#include "core/launch/launch.hpp"

namespace quest {

/// For the operation applied on its own to a whole store.
Work workOf(const Operation& operation, const StoreSpec& store);

/// For bringing every tile on chip and putting it back, with no arithmetic yet.
Work workOfTrip(const StoreSpec& store, int numTileBits, Controls occupied = {});

Index numGatesIn(const Pass& pass);

}  // namespace quest
