/** @file
 * Chooses between one state of every qubit that a program uses, and states of only the live qubits. The choice changes
 * what a seed draws, so it is made with fixed costs, unless only one way fits in memory.
 */
#pragma once

#include "circuit/narrowing/event_cone.hpp"
#include "circuit/narrowing/narrow.hpp"
#include "core/runtime/settings.hpp"
#include "simulate/plan.hpp"

namespace quest::circuit {

/// Whether QUEST_LIVE_QUBITS has this value.
bool isChosen(LiveQubits choice);

/// A run of the interpreter that leaves out what is beyond a light cone.
struct ConeRun {
    EventCone cone;
    DryRun dryRun;
    RunOptions options;
    RunSize size;

    /// It points into this object.
    [[nodiscard]] BoundProgram narrowed(BoundProgram bound) const {
        bound.isLeftOut = &cone.isLeftOut;
        return bound;
    }
};

/// The shots come from either `parts` or `ofShots`. Early measurements would blur an observable's expectation, so that
/// has a run of its own, unless the program has snapshots.
struct LivePlan {
    std::optional<Narrowed> parts{};
    std::optional<ConeRun> ofShots{};
    std::optional<ConeRun> ofObservable{};
};

/// Returns nothing if the whole state is better. Needs no environment, and refuses a peak that no index allows.
std::optional<LivePlan> planLiveQubits(const BoundProgram& bound, const DryRun& dryRun, const RunOptions& options);

/// Whether the GPU would save a run more time than its driver takes to start.
bool repaysStartingGpu(const BoundProgram& bound, const DryRun& dryRun, const RunOptions& options);

}  // namespace quest::circuit
