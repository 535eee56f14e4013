/** @file
 * Divides a run's shots among ranks that each hold a whole state. Every rank follows the few large groups, and divides
 * them alike. Each smaller group that leaves them belongs to one rank, so no message is needed until the end.
 */
#pragma once

#include <chrono>
#include <exception>
#include <functional>

#include "simulate/shots/shot_ranges.hpp"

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
        return (isLarge(part) || !isLarge(whole) || owns(part)) && (leftOut_ == nullptr || !leftOut_->covers(part));
    }

    /// Whether this rank follows a group that resumes from a checkpoint, where it has this number.
    [[nodiscard]] bool resumes(ShotGroup group, Index number) const {
        return isLarge(group) || number % numRanks_ == rank_;
    }

    /// From now on, no group of only these shots is followed. They must outlive the share.
    void leaveOut(const ShotRanges& shots) { leftOut_ = &shots; }

    /// Whether this rank counts a group that it has followed to the end.
    [[nodiscard]] bool counts(ShotGroup group) const { return !isLarge(group) || owns(group); }

private:
    [[nodiscard]] bool isLarge(ShotGroup group) const { return group.count > blockSize_; }
    [[nodiscard]] bool owns(ShotGroup group) const { return group.first / blockSize_ % numRanks_ == rank_; }

    Index blockSize_ = INT64_MAX;  ///< Blocks of this many shot numbers are dealt to the ranks in turn.
    int rank_ = 0;
    int numRanks_ = 1;
    const ShotRanges* leftOut_ = nullptr;
};

/// Lets ranks that work at their own pace stop together.
class Replicas {
public:
    /// `onMeeting`, if set, is called on all ranks at each meeting after which the work goes on. It may be collective.
    /// If it throws, which it must do on all ranks or none, the work stops and run() throws the same.
    explicit Replicas(std::function<void()> onMeeting = {}, double secondsBetweenMeetings = 1)
        : onMeeting_(std::move(onMeeting)), interval_(secondsBetweenMeetings) {}

    /// Collective. Returns whether `work` succeeded on every rank. If it threw Cancelled or Interruption on any, all
    /// throw that. Its only collective calls may be those of poll().
    bool run(const std::function<void()>& work);

    /// The work must call this often. From time to time it meets the other ranks, and throws if one has stopped.
    void poll();

private:
    /// The ranks act on the latest of these that any of them reports.
    enum class Status : std::uint8_t { finished, working, failed, cancelled, interrupted };

    void meet(Status own);

    std::function<void()> onMeeting_;
    std::chrono::duration<double> interval_;
    std::exception_ptr errorOfMeeting_;
    Status status_ = Status::working;
    std::chrono::steady_clock::time_point lastMeeting_ = std::chrono::steady_clock::now();
};

}  // namespace quest::circuit
