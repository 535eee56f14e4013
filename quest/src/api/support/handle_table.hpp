/** @file
 * The table that turns the number in a public handle into its object: a register, a circuit, options, counts or a
 * pending sum. Matrices and Pauli sums have no room for such a number: see records.hpp.
 *
 * A handle is a serial number above the index of a slot. All kinds share the serial numbers, so a handle that is stale
 * or of the wrong kind matches no slot. Slots never move and each has its own lock, so a look-up takes no shared lock.
 */
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/base/bits.hpp"
#include "core/base/checks.hpp"

namespace quest::api {

using SlotLock = std::unique_lock<std::recursive_mutex>;

inline constinit std::atomic<Mask> lastSerialNumber = 0;

/// Each kind of object has slots of its own. Otherwise a circuit that only one rank made would change the order in
/// which that rank visits its registers.
template <typename Object>
class HandleTable {
public:
    /// `refusal` is the message for a handle that is not live. The table is never destroyed: a program's exit handlers
    /// may use its handles, and the GPU's runtime may end before a leaked object could release its memory.
    static HandleTable& instance(const char* refusal) {
        static HandleTable& table = *new HandleTable(refusal);
        return table;
    }

    /// Returns the new handle. A forEach that starts once `prepare` has begun waits for the object, and visits it.
    template <typename Prepare>
    Index add(std::shared_ptr<Object> object, const Prepare& prepare) {
        const Mask index = reserve();
        Slot& slot = slotAt(index);
        const SlotLock lock(slot.mutex);
        prepare(*object);
        slot.object = std::move(object);
        return slot.handle = static_cast<Index>(++lastSerialNumber << indexBits | index);
    }

    template <typename... Arguments>
    Index create(Arguments&&... arguments) {
        return add(std::make_shared<Object>(std::forward<Arguments>(arguments)...), [](Object& /*unused*/) {});
    }

    /// Locks the object's slot through `lock`. Throws InputError if the handle is not live.
    [[gnu::always_inline]] const std::shared_ptr<Object>& hold(Index handle, SlotLock& lock) {
        if (indexOf(handle) >= numSlots()) throw InputError(refusal_);
        Slot& slot = slotAt(indexOf(handle));
        lock = SlotLock(slot.mutex);
        if (slot.handle != handle || !slot.object) throw InputError(refusal_);
        return slot.object;
    }

    /// The result keeps the object alive, even if another thread destroys the handle.
    std::shared_ptr<Object> find(Index handle) {
        SlotLock lock;
        return hold(handle, lock);
    }

    /// Ends the handle, and hands its object to the caller.
    std::shared_ptr<Object> destroy(Index handle) {
        SlotLock slotLock;
        hold(handle, slotLock);
        const std::scoped_lock lock(mutex_);
        vacant_.push_back(indexOf(handle));
        return std::move(slotAt(indexOf(handle)).object);
    }

    /// Visits each object under its lock, in order of creation, except that a new object reuses a vacant slot.
    template <typename Visit>
    void forEach(const Visit& visit) {
        for (Mask index = 0; index < numSlots(); index++) {
            Slot& slot = slotAt(index);
            const SlotLock lock(slot.mutex);
            if (slot.object) visit(*slot.object);
        }
    }

private:
    static constexpr int indexBits = 26;

    struct Slot {
        std::recursive_mutex mutex;
        Index handle = 0;
        std::shared_ptr<Object> object;
    };

    explicit HandleTable(const char* refusal) : refusal_(refusal) {}

    static Mask indexOf(Index handle) { return static_cast<Mask>(handle) & lowBits(indexBits); }
    [[nodiscard]] Mask numSlots() const { return numSlots_.load(std::memory_order_acquire); }

    Slot& slotAt(Mask index) {
        const int page = highestBit(index + 1);
        return pages_[page][index + 1 - bit(page)];
    }

    Mask reserve() {
        const std::scoped_lock lock(mutex_);
        if (!vacant_.empty()) {
            const Mask index = vacant_.back();
            vacant_.pop_back();
            return index;
        }
        const Mask index = numSlots();
        checkAlways(index < lowBits(indexBits), "{} objects of this kind exist, which is the limit. Destroy some.",
                    index);
        if (auto& page = pages_[highestBit(index + 1)]; page.empty()) page = std::vector<Slot>(index + 1);
        numSlots_.store(index + 1, std::memory_order_release);
        return index;
    }

    const char* refusal_;
    std::mutex mutex_;                                ///< Guards new pages and `vacant_`.
    std::array<std::vector<Slot>, indexBits> pages_;  ///< Page k has 2^k slots.
    std::atomic<Mask> numSlots_ = 0;
    std::vector<Mask> vacant_;
};

}  // namespace quest::api
