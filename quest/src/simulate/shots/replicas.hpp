/** @file
 * Divides a run's shots among ranks that each hold a whole state. Every rank follows the few large groups, and divides
 * them alike. Each smaller group that leaves them belongs to one rank, so no message is needed until the end.
 */
#pragma once

#include <chrono>
#include <functional>

#include "core/backend/shot_batch.hpp"

namespace quest::circuit {

/// Unwinds a run whose progress handler has returned false.
struct Cancelled : std::exception {};

/// The groups that one rank simulates. By default, all.
class ShotShare {
public:
    ShotShare() = default;

    /// There must be several shots.
    ShotShare(Index numShots, int rank, int numRanks);

    /// Whether this rank follows a part of a group that it has followed so far.
    [[nodiscard]] bool follows(ShotGroup part, ShotGroup whole) const {
        return isLarge(part) || !isLarge(whole) || owns(part);
    }

    /// Whether this rank counts a group that it has followed to the end.
    [[nodiscard]] bool counts(ShotGroup group) const { return !isLarge(group) || owns(group); }

private:
    [[nodiscard]] bool isLarge(ShotGroup group) const { return group.count > blockSize_; }
    [[nodiscard]] bool owns(ShotGroup group) const { return group.first / blockSize_ % numRanks_ == rank_; }

    Index blockSize_ = INT64_MAX;  ///< Blocks of this many shot numbers are dealt to the ranks in turn.
    int rank_ = 0;
    int numRanks_ = 1;
};

/// Lets ranks that work at their own pace stop together.
class Replicas {
public:
    /// Collective. Returns whether `work` succeeded on every rank. If it threw Cancelled or Interruption on any, all
    /// throw that. Its only collective calls may be those of poll().
    bool run(const std::function<void()>& work);

    /// The work must call this often. About once a second it meets the other ranks, and throws if one has stopped.
    void poll();

private:
    /// The ranks act on the latest of these that any of them reports.
    enum class Status : std::uint8_t { finished, working, failed, cancelled, interrupted };

    void meet(Status own);

    Status status_ = Status::working;
    std::chrono::steady_clock::time_point lastMeeting_ = std::chrono::steady_clock::now();
};

}  // namespace quest::circuit
