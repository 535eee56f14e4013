/** @file
 * The light cone of a program that the interpreter runs, because its state is read: by snapshots, or for an observable.
 */
#pragma once

#include "circuit/machine.hpp"

namespace quest::circuit {

struct EventCone {
    std::vector<bool> isLeftOut;       ///< For BoundProgram.
    std::vector<Index> usesLeftOut{};  ///< How often each noise rule would have acted after those events.
};

/// The cone of the snapshots, of the observable if there is one, and of the measurements if their outcomes are wanted.
/// There is none if the program computes with an outcome, or has a snapshot of amplitudes or by shot, since those show
/// what happens to every qubit.
std::optional<EventCone> findEventCone(const BoundProgram& bound, const SparseSum* observable, bool wantsOutcomes);

}  // namespace quest::circuit
