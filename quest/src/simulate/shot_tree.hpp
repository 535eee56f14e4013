/** @file
 * Runs shots together for as long as chance treats them alike, so that each distinct history is simulated once.
 *
 * At a fork the smallest group goes on, and the others wait. A waiting group resumes from the latest saved state and
 * replays the decisions since, which reads no state. At most log2(shots) + 1 saved states are ever needed, and with
 * room for fewer, or none, the results are the same: a draw depends only on the seed, the group and the depth of its
 * fork.
 */
#pragma once

#include <functional>

#include "core/base/philox.hpp"
#include "simulate/trajectory.hpp"

namespace quest::circuit {

/// Shots `first` to `first + count - 1`, which have one history so far.
struct ShotGroup {
    Index first = 0;
    Index count = 0;
};

struct ShotTreeOptions {
    Index numShots = 1;
    std::uint64_t seed = 0;

    /// By default, as many as memory comfortably holds.
    std::optional<Index> maxSavedStates{};

    /// Called for each group at the end of the program, with the register in its final state.
    std::function<void(const TrajectoryRunner& trajectory, ShotGroup group, RandomStream& random)> onEnd{};

    /// Called once for each visit of a group to a snapshot, and not when that part of its history is replayed.
    std::function<void(const TrajectoryRunner& trajectory, ShotGroup group)> onSnapshot{};

    /// Called at a fork where shots could take different branches.
    std::function<void(Location location)> onDivergence{};

    /// Called often, with an estimate of the fraction done. The register's queued work is finished before each call, so
    /// that the estimate is true.
    std::function<void(double fraction)> onProgress{};
    Index expectedOperations = 1;
};

/// A tenth of a second's work or so, but never so few operations that fusion suffers.
Index operationsPerProgressReport(const Register& state);

/// If the context starts at zero, this initialises the state. Otherwise there must be just one shot.
void runShotTree(const RunContext& context, Register& state, const ShotTreeOptions& options);

}  // namespace quest::circuit
