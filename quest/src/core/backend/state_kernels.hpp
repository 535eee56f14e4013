/** @file
 * A store's kernels that are not planned: initialisations, reductions, wide operators and sampling.
 *
 * Only core/state calls them. Like the store, they know index bits only.
 */
#pragma once

#include "core/backend/store.hpp"

namespace quest {

struct OutcomeCount {
    Index outcome = 0;
    Index count = 0;
};

class StateKernels {
public:
    StateKernels() = default;
    StateKernels(const StateKernels&) = delete;
    StateKernels& operator=(const StateKernels&) = delete;
    virtual ~StateKernels() = default;
};

}  // namespace quest
