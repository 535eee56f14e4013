/** @file
 * Copies chosen bits of an index to chosen places, on host and device.
 */
#pragma once

#include <array>

#include "core/base/bits.hpp"

namespace quest {

/// A bit may go to several places or to none. Bits that travel equally far move together, so a run costs one step.
class BitRoutes {
public:
    void add(int from, int to) {
        const auto distance = static_cast<std::uint8_t>((to - from + maxIndexBits) % maxIndexBits);
        int step = 0;
        while (step < numSteps_ && distances_[step] != distance) step++;
        if (step == numSteps_) numSteps_++;
        distances_[step] = distance;
        sources_[step] |= bit(from);
    }

    /// Sends bits `from`, `from` + 1, ... to the members of `places`, lowest first.
    void addRun(int from, Mask places) {
        for (const int place : BitsOf(places)) add(from++, place);
    }

    [[nodiscard]] QUEST_HOST_DEVICE bool isEmpty() const { return numSteps_ == 0; }

    QUEST_HOST_DEVICE Mask operator()(Mask index) const {
        Mask result = 0;
        for (int step = 0; step < numSteps_; step++) {
            const Mask moved = index & sources_[step];
            const int distance = distances_[step];
            result |= (moved << distance) | (moved >> (-distance & (maxIndexBits - 1)));
        }
        return result;
    }

private:
    std::array<Mask, maxIndexBits> sources_{};
    std::array<std::uint8_t, maxIndexBits> distances_{};
    int numSteps_ = 0;
};

}  // namespace quest
