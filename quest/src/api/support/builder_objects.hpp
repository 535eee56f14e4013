/** @file
 * The objects behind the handles of builder.h and observables.h.
 */
#pragma once

#include "api/support/circuit_objects.hpp"
#include "quest/include/builder.h"
#include "quest/include/observables.h"

namespace quest::circuit {

/// Each refuses a handle that is not live.
std::shared_ptr<const Channel> channelOf(CircuitChannel channel);
std::shared_ptr<const SparseSum> sparseSumOf(SparsePauliSum sum);

}  // namespace quest::circuit
