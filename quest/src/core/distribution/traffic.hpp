/** @file
 * What a distributed register's operations have cost.
 */
#pragma once

#include "core/base/types.hpp"

namespace quest {

/// The same on every rank.
struct Traffic {
    Index numPasses = 0;  ///< Trips over a rank's memory, fused or not.
    Index numExchanges = 0;
    double bytesSent = 0;  ///< By all ranks together. A real, since a model's may overflow an integer.
};

}  // namespace quest
