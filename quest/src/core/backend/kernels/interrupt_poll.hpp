/** @file
 * Keeps a job of many kernels open to interruption. Work is counted in updates: one term applied to one amplitude.
 */
#pragma once

#include <algorithm>

#include "core/base/bits.hpp"
#include "core/base/errors.hpp"
#include "core/base/types.hpp"

namespace quest::kernels {

/// The updates that take a device a fraction of a second.
inline Index updatesPerPoll(Device device) { return powerOfTwo(device == Device::gpu ? 38 : 28); }

/// The most terms that one kernel applies to 2^numBits amplitudes. They are always enough to hide the memory's time.
inline Index maxTermsPerKernel(Device device, int numBits) {
    return std::max<Index>(updatesPerPoll(device) >> numBits, device == Device::gpu ? 1024 : 128);
}

template <typename Executor>
class InterruptPoll {
public:
    InterruptPoll(Executor& executor, bool isInterruptible) : executor_(executor), isInterruptible_(isInterruptible) {}

    /// Call before each kernel. Throws Interruption if enough work has been launched, and the program wants to stop.
    void beforeLaunching(Index numUpdates) {
        if (numLaunched_ >= updatesPerPoll(Executor::device) && isInterruptible_ && interruptHandler != nullptr) {
            numLaunched_ = 0;
            // Otherwise the host would queue the whole job on a GPU at once, and then wait without asking.
            executor_.wait("quest::pollInterrupt");
            throwIfInterrupted();
        }
        numLaunched_ = std::min(numLaunched_, updatesPerPoll(Executor::device)) + numUpdates;
    }

private:
    Executor& executor_;
    bool isInterruptible_;
    Index numLaunched_ = 0;
};

}  // namespace quest::kernels
