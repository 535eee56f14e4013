#include "simulate/shots/state_copies.hpp"

#include <algorithm>

#include "core/backend/ranks.hpp"
#include "core/state/capacity.hpp"

namespace quest::circuit {

Index StateCopies::room() {
    if (room_) return *room_;
    const Index bytes = static_cast<Index>(bytesPerAmplitude(spec_.precision)) << spec_.numLocalBits();
    // Asking the system takes longer than a small run, and the few copies that it can need always fit.
    constexpr Index smallBytes = 1 << 18;
    if (bytes <= smallBytes) return room_.emplace(INT64_MAX);
    const ranks::Alone alone(spec_.numRankBits == 0);
    return room_.emplace(ranks::minimum(static_cast<Index>(spareBytes(spec_.device))) / bytes);
}

/// A copy only saves time, so if it cannot be allocated, the shots replay their gates instead.
std::unique_ptr<Register> StateCopies::take() {
    const std::scoped_lock lock(mutex_);
    if (!spare_.empty()) {
        std::unique_ptr<Register> copy = std::move(spare_.back());
        spare_.pop_back();
        return copy;
    }
    if (numCopies_ >= std::min(room(), maxCopies_.value_or(INT64_MAX))) return nullptr;
    try {
        spare_.reserve(numCopies_ + 1);
        auto copy = std::make_unique<Register>(spec_);
        numCopies_++;
        return copy;
    } catch (const InputError&) {
        room_ = numCopies_;
        return nullptr;
    }
}

void StateCopies::giveBack(std::unique_ptr<Register> copy) noexcept {
    if (!copy) return;
    const std::scoped_lock lock(mutex_);
    spare_.push_back(std::move(copy));
}

int StateCopies::makeRoomForThreads(int numThreads) {
    // Its own, the scratch copies of a wide channel, and some saved states.
    constexpr Index statesPerThread = 8;
    const std::scoped_lock lock(mutex_);
    const Index fitting = std::clamp<Index>(room() / statesPerThread, 1, numThreads);
    room_ = room() - (3 * (fitting - 1));
    return static_cast<int>(fitting);
}

}  // namespace quest::circuit
