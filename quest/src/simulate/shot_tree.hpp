/** @file
 * Runs shots together for as long as chance treats them alike, so that each distinct history is simulated once.
 *
 * At a fork the smallest group goes on, and the others wait. A waiting group resumes from the latest saved state and
 * replays the decisions since, which reads no state. A thread needs at most log2(shots) + 1 saved states, and with room
 * for fewer, or none, the results are the same: a draw depends only on the seed, the group and the draw's number.
 *
 * Where states are small, each thread has its own, and busy threads pass waiting groups to idle ones. A group takes its
 * saved state along, so its arithmetic is the same on any thread.
 */
#pragma once

#include <functional>

#include "simulate/shots/replicas.hpp"
#include "simulate/trajectory.hpp"

namespace quest::circuit {

class ShotProgress;

struct ShotTreeOptions {
    Index numShots = 1;
    std::uint64_t seed = 0;

    /// If not, the register is in the state to start from, and there must be just one shot.
    bool startsAtZero = true;

    /// By default, as many as memory comfortably holds.
    std::optional<Index> maxSavedStates{};

    ShotShare share{};

    /// The threads that may each follow groups. With several, the visitor's functions are called on all at once.
    int maxThreads = 1;

    /// Called often, on the calling thread, with an estimate of the fraction done. The register's queued work is
    /// finished before each call, so that the estimate is true.
    std::function<void(double fraction)> onProgress{};
    Index expectedOperations = 1;

    /// If set, the tree starts from the history that this resumes, and offers it the calling thread's at each pause.
    ShotProgress* progress = nullptr;
};

/// `Runner` is TrajectoryRunner or FlatRunner.
template <typename Runner>
struct ShotVisitor {
    /// Called for each group at the end of the program, with its final state.
    std::function<void(const Runner& runner, Register& state, ShotGroup group, int thread)> onEnd{};

    /// Called once for each visit of a group to a snapshot, and not when that part of its history is replayed. One
    /// thread would make the visits in order of `turn`, and those with the same turn are made in order.
    std::function<void(const Runner& runner, Register& state, ShotGroup group, Index turn)> onSnapshot{};

    /// Called at a fork where shots could take different branches.
    std::function<void(Location location)> onDivergence{};

    /// Called for each part of a group that divides. If it returns true, it has taken the part out of the tree.
    std::function<bool(const Runner& runner, int branch, ShotGroup part)> takesOver{};
};

/// A tenth of a second's work or so, but never so few operations that fusion suffers.
Index operationsPerProgressReport(const Register& state, Index fewest = 1024);

/// Returns whether several threads followed groups. If groups fail, the error is that which one thread would meet.
template <typename Runner>
bool runShotTree(const Runner& start, Register& state, const ShotTreeOptions& options,
                 const ShotVisitor<Runner>& visitor);

}  // namespace quest::circuit
