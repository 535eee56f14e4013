#include "simulate/shots/replicas.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"

namespace quest::circuit {

/// More blocks even out the ranks' work, but leave more groups that are large, which every rank must follow.
ShotShare::ShotShare(Index numShots, int rank, int numRanks) : rank_(rank), numRanks_(numRanks) {
    const auto balanced = static_cast<Index>(std::sqrt(static_cast<double>(numShots))) / numRanks;
    const Index blocksPerRank = std::clamp<Index>(balanced, 2, 256);
    blockSize_ = std::max<Index>(1, numShots / (blocksPerRank * numRanks));
}

bool Replicas::run(const std::function<void()>& work) {
    Status own = Status::finished;
    try {
        work();
    } catch (const Cancelled&) {
        own = Status::cancelled;
    } catch (const Interruption&) {
        own = Status::interrupted;
    } catch (...) {
        own = Status::failed;
    }
    while (status_ == Status::working) meet(own);
    if (errorOfMeeting_) std::rethrow_exception(errorOfMeeting_);
    if (status_ == Status::interrupted || own == Status::interrupted) throw Interruption();
    if (status_ == Status::cancelled) throw Cancelled();
    return status_ == Status::finished;
}

void Replicas::poll() {
    if (status_ == Status::working && std::chrono::steady_clock::now() - lastMeeting_ >= interval_)
        meet(Status::working);
    if (status_ != Status::working) throw Cancelled();
}

void Replicas::meet(Status own) {
    status_ = static_cast<Status>(std::ranges::max(ranks::gather(static_cast<Index>(own))));
    try {
        if (status_ == Status::working && onMeeting_) onMeeting_();
    } catch (...) {
        errorOfMeeting_ = std::current_exception();
        status_ = Status::cancelled;
    }
    lastMeeting_ = std::chrono::steady_clock::now();
}

}  // namespace quest::circuit
