/** @file
 * Divides a state into equal parts, and shares those among GPUs and the host. It allocates nothing.
 *
 * A part is 2^numPartBits consecutive amplitudes, and a slot is the memory for one. A window is a run of slots on one
 * GPU, 2^numWindowBits amplitudes in all, on which kernels work as on a small state.
 */
#pragma once

#include <optional>
#include <vector>

#include "core/backend/gpu_choice.hpp"
#include "core/base/bits.hpp"
#include "core/operations/operation.hpp"

namespace quest::parts {

/// A window has room for any queued operation, so a state of this many bits or fewer is never split.
inline constexpr int minWindowBits = maxOperationTargets;

struct Layout {
    struct Gpu {
        int ordinal = 0;
        Index numSlots = 0;
    };

    int numBits = 0;
    int numPartBits = 0;
    int numWindowBits = 0;  ///< At least numPartBits + minWindowBits, and fewer than numBits.
    std::size_t bytesPerPart = 0;
    std::vector<Gpu> gpus;  ///< The first has room for a window, and none has more slots.
    Index numOnHost = 0;

    [[nodiscard]] Index numParts() const { return powerOfTwo(numBits - numPartBits); }
    [[nodiscard]] Index slotsPerWindow() const { return powerOfTwo(numWindowBits - numPartBits); }

    /// Empty slots on the host, which let a GPU's copies out run a few parts ahead of its copies in.
    [[nodiscard]] Index numSpares() const { return 4 * std::ssize(gpus); }

    [[nodiscard]] double bytesOf(Index count) const {
        return static_cast<double>(count) * static_cast<double>(bytesPerPart);
    }
    [[nodiscard]] double bytesOnGpus() const { return bytesOf(numParts() - numOnHost); }
    [[nodiscard]] double bytesOnHost() const { return bytesOf(numOnHost); }
};

/// Keeps as much on the GPUs as their rooms allow, as evenly as it can. It gives nothing if the host would need more
/// than `hostBytes`, or if the rooms are so small that the parts would be too many.
std::optional<Layout> planLayout(int numBits, Precision precision, std::vector<gpu::Room> rooms, double hostBytes);

}  // namespace quest::parts
