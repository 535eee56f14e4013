/** @file
 * What work costs on each device, for the decisions that are made outside its back end.
 *
 * The costs are constants, so they need no driver, and a build without a GPU can still plan for one. They affect speed
 * only. Sizes are given in bits, as log2 of a number of amplitudes. Device code includes this file, so it is C++17.
 */
#pragma once

#include "core/base/types.hpp"

namespace quest {

/// Orders of magnitude, in seconds. On a CPU they are for one thread.
struct TimeCosts {
    double perUpdate;      ///< To update one amplitude by one fused operation.
    double perMemoryPass;  ///< To read one amplitude from memory and write it back.
    double perOperation;   ///< For the host to prepare one operation.
    double perWait;        ///< For the host to wait for a result.
};

struct DeviceCosts {
    TimeCosts seconds;
    double startSeconds;  ///< To start the driver.

    /// On a store of this size, a pass takes about a hundred times as long as one try of the planner's search.
    int searchBits;

    /// Up to this size, applying a gate takes less time than queueing it. It is 0 if that never holds.
    int maxDirectBits;

    /// Planning a pass takes as long as applying one gate to a store of this size. It is 0 if all gates are queued.
    int planningBits;

    /// The smallest store on which it pays to check for untouched qubits, so that passes can skip tiles of zeros.
    int (*minBitsToSkipZeros)(int numTileBits);

    /// The smallest register on which a gradient's light cone saves more time in passes than it adds in waits.
    int (*minBitsForGradientCone)(int numTileBits);

    /// Progress is reported after about 2^this updates of an amplitude.
    int progressBits;

    /// A long sum of Pauli terms looks for an interrupt after about 2^pollBits updates, and at least so many terms.
    int pollBits;
    int minTermsPerPoll;
};

namespace cpu {
extern const DeviceCosts costs;
}

namespace gpu {
extern const DeviceCosts costs;
}

inline const DeviceCosts& costsOf(Device device) { return device == Device::gpu ? gpu::costs : cpu::costs; }

}  // namespace quest
