/** @file
 * Finds stretches of classical logic, which only move amplitudes, that would take many passes.
 */
#pragma once

#include <span>
#include <vector>

#include "core/backend/store.hpp"

namespace quest {

/// Positions in a list of operations; `last` is one past the end.
struct ReversibleRun {
    Index first, last;
};

std::vector<ReversibleRun> findReversibleRuns(std::span<const Operation> operations, const Store& store);

/// Offers a run to Store::tryFlips.
bool tryReversibleRun(std::span<const Operation> run, Store& store);

}  // namespace quest
