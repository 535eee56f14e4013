/** @file
 * The registers that hold a shot tree's saved states, within the memory that is spare. Threads may share them.
 */
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/state/register.hpp"

namespace quest::circuit {

class StateCopies {
public:
    /// By default, there may be as many as memory comfortably holds.
    StateCopies(const RegisterSpec& spec, std::optional<Index> maxCopies) : spec_(spec), maxCopies_(maxCopies) {}

    /// A register with undefined amplitudes, or null if there is no room. It is collective if that is distributed.
    std::unique_ptr<Register> take();

    /// Accepts null.
    void giveBack(std::unique_ptr<Register> copy) noexcept;

    /// How many threads, up to `numThreads`, can have a register of their own and still save a few states.
    int makeRoomForThreads(int numThreads);

private:
    Index room();

    RegisterSpec spec_;
    std::optional<Index> maxCopies_;
    std::mutex mutex_;
    std::optional<Index> room_;  ///< For copies, including those that exist.
    Index numCopies_ = 0;
    std::vector<std::unique_ptr<Register>> spare_;
};

}  // namespace quest::circuit
