/** @file
 * The memory of a state in parts: which slot holds each part, and the moves that change that.
 *
 * Every slot but a few spares on the host always holds a part, so a part moves only by trading places with another, and
 * nothing is ever written back. Each slot remembers the last work that touched it, and all work waits for that of its
 * slots. No other order is kept, so copies in both directions overlap each other and the kernels.
 *
 * A part that is known to be zero is only flagged, and its slot's contents are undefined. It moves for free.
 */
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "core/state/parts/hardware.hpp"
#include "core/state/parts/layout.hpp"

namespace quest::parts {

enum class Access : std::uint8_t { read, overwrite, modify };

/// Where a kernel may run: on the GPU that holds the part, or only beside its other operands.
enum class Site : std::uint8_t { anyGpu, home };

class Slots {
public:
    /// GPUs are numbered by their place in the layout. Slots are numbered through the GPUs, and then the host.
    static constexpr int host = -1;

    /// All parts start as zero, part p in slot p. Throws std::bad_alloc.
    Slots(const StoreSpec& spec, const Layout& layout, const Hardware& hardware);
    Slots(const Slots&) = delete;
    Slots& operator=(const Slots&) = delete;
    ~Slots();

    [[nodiscard]] const Layout& layout() const { return layout_; }
    [[nodiscard]] const StoreSpec& spec() const { return spec_; }
    [[nodiscard]] double bytesSent() const { return bytesSent_; }  ///< Between any two of the GPUs and the host.

    [[nodiscard]] Index firstSlotOf(int gpu) const { return devices_[gpu].firstSlot; }
    [[nodiscard]] Index partIn(Index slot) const { return slots_[slot].part; }
    [[nodiscard]] int holderOf(Index part) const { return slots_[slotOf_[part]].gpu; }
    [[nodiscard]] bool isZero(Index part) const { return isZero_[part]; }
    void setZero(Index part) { isZero_[part] = true; }

    /// For a model, whose slots have no contents.
    void assumeNoZeros() { isZero_.assign(isZero_.size(), false); }

    /// Puts the part in a GPU's slot. The part that was there goes where this one came from.
    void bring(Index part, Index slot);

    /// Part p is called bits(p) from now on. Nothing moves.
    void rename(const BitMap& bits);

    /// The store that work is given lasts only for the call. `operand` copies memory of the home GPU to the store's.
    using Borrow = std::function<const void*(const void* source, std::size_t bytes)>;
    using WindowWork = std::function<void(Store& window, const Borrow& operand)>;

    /// Runs kernels on a GPU's consecutive slots, as on a store with this spec. Their parts no longer count as zero.
    void work(Index firstSlot, const StoreSpec& window, const WindowWork& kernels);

    /// Runs kernels on one part, whose store is like a rank's share if `knowsPlace`, and otherwise like a whole state.
    /// If the part is elsewhere, it is copied through scratch memory on the home GPU.
    void workOnPart(Index part, Access access, Site site, bool knowsPlace, const std::function<void(Store&)>& kernels);

    /// The amplitudes of a part on the host, with no work pending on them.
    std::byte* addressOnHost(Index part);

    /// As in Store, but the other end may also be in a GPU's memory.
    void upload(Index start, Index count, const void* source);
    void download(Index start, Index count, void* destination);

    /// Returns when all work has finished.
    void finish();

private:
    struct Queue {
        int gpu = host;
        Channel channel = Channel::compute;

        bool operator==(const Queue& other) const = default;
    };

    struct Slot {
        int gpu = host;
        std::byte* address = nullptr;
        Index part = -1;
        Queue lastUser{};
        PartDevice::Marker lastUse{};
    };

    struct Gpu {
        std::unique_ptr<PartDevice> device;
        int ordinal = 0;
        Index firstSlot = 0;
        std::vector<bool> reaches{};  ///< Whether its kernels reach each other GPU's memory.
        Mask busyChannels = 0;
    };

    void addSlots(int gpu, std::byte* memory, Index count);

    /// Gives `body` the queue's device, once the queue has been told to wait for the slots.
    void enqueue(Queue queue, std::span<const Index> used, const std::function<void(PartDevice&)>& body);

    void copy(Queue queue, Index to, Index from);
    void seat(Index part, Index slot);
    void evict(Index slot);
    void admit(Index part, Index slot);
    void swapDirectly(Index slot, Index other);

    /// Writes the zeros of a part that is only flagged.
    void realise(Index part);

    /// Calls `move(device, address, offset, bytes)` for each part's share of a range, and waits for the copies.
    void transfer(Index start, Index count, Access access,
                  const std::function<void(PartDevice&, std::byte*, std::size_t, std::size_t)>& move);

    [[nodiscard]] StoreSpec specOfPart() const;
    [[nodiscard]] int stagingGpu() const { return static_cast<int>(layout_.gpus.size()); }

    StoreSpec spec_;
    Layout layout_;
    std::vector<std::shared_ptr<void>> hostBlocks_;
    std::vector<Gpu> devices_;  ///< Those of the layout, and last a scratch slot's on the home GPU.
    std::vector<Slot> slots_;
    std::vector<Index> slotOf_;
    std::vector<bool> isZero_;
    std::deque<Index> spares_;  ///< The longest unused comes first.
    double bytesSent_ = 0;
};

}  // namespace quest::parts
