/** @file
 * What a back end provides to a state in parts: a block of one GPU's memory, and queues of work that run side by side.
 *
 * Calls return before their work is done. Work in one channel runs in order, and work in different channels in any
 * order, unless `await` says otherwise. One thread uses a device at a time.
 */
#pragma once

#include <memory>

#include "core/backend/store.hpp"

namespace quest {

/// Passes, swaps within GPU memory, copies from the host and copies to the host can all overlap.
enum class Channel : std::uint8_t { compute, swaps, arrivals, departures };
inline constexpr int numChannels = 4;

class PartDevice {
public:
    /// The moment at which a channel has finished the work that it had been given. Any device can wait for it.
    using Marker = std::shared_ptr<void>;

    PartDevice() = default;
    PartDevice(const PartDevice&) = delete;
    PartDevice& operator=(const PartDevice&) = delete;
    virtual ~PartDevice() = default;

    /// The start of the block, whose contents start undefined.
    [[nodiscard]] virtual std::byte* memory() const = 0;

    /// A store of the amplitudes at `data` in the block, which works in this channel. It owns nothing, and may be
    /// destroyed while its work is still running.
    virtual std::unique_ptr<Store> view(Channel channel, const StoreSpec& spec, void* data) = 0;

    /// Exchanges a part in the block with one that this device's kernels reach, in the channel for swaps.
    virtual void swap(const StoreSpec& part, void* own, void* other);

    /// Either end may be on any device or on the host.
    virtual void copy(Channel channel, void* destination, const void* source, std::size_t bytes) = 0;

    /// A copy on this device of another's memory, for the compute channel. It is valid until the next call.
    virtual const void* borrow(const void* source, std::size_t bytes) = 0;

    virtual Marker mark(Channel channel) = 0;

    /// Holds back the channel's later work, but not the host.
    virtual void await(Channel channel, const Marker& marker) = 0;

    /// Returns when the channel's work has finished.
    virtual void finish(Channel channel) = 0;

    /// Lets this device's kernels reach the memory of the GPU with this number, if the hardware allows it.
    virtual bool tryToReach(int ordinal) = 0;
};

namespace gpu {

/// Launches take the settings of `spec`. Throws std::bad_alloc if the block cannot be allocated.
std::unique_ptr<PartDevice> makePartDevice(int ordinal, std::size_t bytes, const StoreSpec& spec);

/// Pins whole pages of the host's memory for every GPU while the result lives. It is null if the driver declines.
std::shared_ptr<void> tryToPin(void* memory, std::size_t bytes);

}  // namespace gpu

namespace cpu {

/// A store of the amplitudes at `data`, which it does not own. If that is null, this is makeStore.
std::unique_ptr<Store> makeView(const StoreSpec& spec, void* data);

}  // namespace cpu

}  // namespace quest
