#include "core/state/parts/slots.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/backend/state_kernels.hpp"
#include "core/base/errors.hpp"
#include "core/runtime/settings.hpp"

namespace quest::parts {

namespace {

/// Drivers pin many blocks of this size more readily than one huge block.
constexpr std::size_t hostBlockBytes = std::size_t{1} << 30;

}  // namespace

Slots::Slots(const StoreSpec& spec, const Layout& layout, const Hardware& hardware)
    : spec_(spec), layout_(layout), slotOf_(layout.numParts()), isZero_(layout.numParts(), true) {
    for (const auto [ordinal, numSlots] : layout.gpus) {
        devices_.push_back({hardware.makeDevice(ordinal, numSlots * layout.bytesPerPart), ordinal, std::ssize(slots_)});
        addSlots(static_cast<int>(devices_.size()) - 1, devices_.back().device->memory(), numSlots);
    }
    devices_.push_back({hardware.makeDevice(hardware.home, layout.bytesPerPart), hardware.home});

    const auto slotsPerBlock = static_cast<Index>(std::max<std::size_t>(hostBlockBytes / layout.bytesPerPart, 1));
    for (Index left = layout.numOnHost + layout.numSpares(); left > 0; left -= slotsPerBlock) {
        const Index count = std::min(left, slotsPerBlock);
        hostBlocks_.push_back(hardware.allocateOnHost(count * layout.bytesPerPart));
        addSlots(host, static_cast<std::byte*>(hostBlocks_.back().get()), count);
    }
    for (Index part = 0; part < layout.numParts(); part++) seat(part, part);
    for (Index slot = layout.numParts(); slot < std::ssize(slots_); slot++) spares_.push_back(slot);

    const bool isStaged = settings::get(Setting::gpuExchange) == static_cast<int>(GpuExchange::staged);
    for (int own = 0; own < stagingGpu(); own++)
        for (int other = 0; other < stagingGpu(); other++)
            devices_[own].reaches.push_back(own == other ||
                                            (!isStaged && devices_[own].device->tryToReach(devices_[other].ordinal)));
}

/// A GPU may still be using another's memory, or the host's.
Slots::~Slots() {
    try {
        finish();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the fault persists, and the next call reports it.
    }
}

void Slots::addSlots(int gpu, std::byte* memory, Index count) {
    for (Index k = 0; k < count; k++)
        slots_.push_back({gpu, memory == nullptr ? nullptr : memory + (k * layout_.bytesPerPart)});
}

StoreSpec Slots::specOfPart() const {
    return {layout_.numPartBits, spec_.precision, spec_.device, spec_.isMultithreaded};
}

void Slots::enqueue(Queue queue, std::span<const Index> used, const std::function<void(PartDevice&)>& body) {
    PartDevice& device = *devices_[queue.gpu].device;
    const void* awaited = nullptr;
    for (const Index number : used) {
        const Slot& slot = slots_[number];
        if (slot.lastUse && slot.lastUser != queue && std::exchange(awaited, slot.lastUse.get()) != slot.lastUse.get())
            device.await(queue.channel, slot.lastUse);
    }
    const auto markUsed = [&] {
        const PartDevice::Marker done = device.mark(queue.channel);
        for (const Index number : used) {
            slots_[number].lastUser = queue;
            slots_[number].lastUse = done;
        }
    };
    devices_[queue.gpu].busyChannels |= bit(static_cast<int>(queue.channel));
    try {
        body(device);
    } catch (...) {
        markUsed();  // Some of the work may have started.
        throw;
    }
    markUsed();
}

void Slots::finish() {
    for (Gpu& gpu : devices_)
        for (const int channel : BitsOf(std::exchange(gpu.busyChannels, 0)))
            gpu.device->finish(static_cast<Channel>(channel));
}

void Slots::copy(Queue queue, Index to, Index from) {
    enqueue(queue, std::array{to, from}, [&](PartDevice& device) {
        device.copy(queue.channel, slots_[to].address, slots_[from].address, layout_.bytesPerPart);
    });
    if (slots_[to].gpu != slots_[from].gpu) bytesSent_ += layout_.bytesOf(1);
}

void Slots::seat(Index part, Index slot) {
    slots_[slot].part = part;
    slotOf_[part] = slot;
}

void Slots::evict(Index slot) {
    const Index part = slots_[slot].part;
    const Index spare = spares_.front();
    if (!isZero_[part]) copy({slots_[slot].gpu, Channel::departures}, spare, slot);
    spares_.pop_front();
    seat(part, spare);
}

void Slots::admit(Index part, Index slot) {
    const Index from = slotOf_[part];
    if (!isZero_[part]) copy({slots_[slot].gpu, Channel::arrivals}, slot, from);
    spares_.push_back(from);
    seat(part, slot);
}

void Slots::swapDirectly(Index slot, Index other) {
    const Queue queue{slots_[slot].gpu, Channel::swaps};
    const Index leaving = slots_[slot].part;
    const Index arriving = slots_[other].part;
    if (!isZero_[leaving] && !isZero_[arriving]) {
        enqueue(queue, std::array{slot, other},
                [&](PartDevice& device) { device.swap(specOfPart(), slots_[slot].address, slots_[other].address); });
        if (slots_[other].gpu != queue.gpu) bytesSent_ += layout_.bytesOf(2);
    } else if (!isZero_[leaving]) {
        copy(queue, other, slot);
    } else if (!isZero_[arriving]) {
        copy(queue, slot, other);
    }
    seat(leaving, other);
    seat(arriving, slot);
}

void Slots::bring(Index part, Index slot) {
    const Index from = slotOf_[part];
    if (from == slot) return;
    const int holder = slots_[from].gpu;
    if (holder != host && devices_[slots_[slot].gpu].reaches[holder]) return swapDirectly(slot, from);
    const Index leaving = slots_[slot].part;
    evict(slot);
    if (holder != host) evict(from);
    admit(part, slot);
    if (holder != host) admit(leaving, from);
}

void Slots::rename(const BitMap& bits) {
    const std::vector<Index> slotOf = slotOf_;
    const std::vector<bool> isZero = isZero_;
    for (Index part = 0; part < layout_.numParts(); part++) {
        const auto renamed = static_cast<Index>(bits(part));
        seat(renamed, slotOf[part]);
        isZero_[renamed] = isZero[part];
    }
}

void Slots::realise(Index part) {
    if (!isZero_[part]) return;
    const Index slot = slotOf_[part];
    if (slots_[slot].gpu == host) {
        finish();
        std::memset(slots_[slot].address, 0, layout_.bytesPerPart);
    } else {
        enqueue({slots_[slot].gpu}, std::array{slot}, [&](PartDevice& device) {
            device.view(Channel::compute, specOfPart(), slots_[slot].address)->kernels().fill(0, 0, 0);
        });
    }
    isZero_[part] = false;
}

void Slots::work(Index firstSlot, const StoreSpec& window, const WindowWork& kernels) {
    std::vector<Index> used(powerOfTwo(window.numBits - layout_.numPartBits));
    std::iota(used.begin(), used.end(), firstSlot);
    for (const Index slot : used) realise(slots_[slot].part);
    const int gpu = slots_[firstSlot].gpu;
    const bool isHome = devices_[gpu].ordinal == devices_.back().ordinal;
    enqueue({gpu}, used, [&](PartDevice& device) {
        kernels(*device.view(Channel::compute, window, slots_[firstSlot].address),
                [&](const void* source, std::size_t bytes) { return isHome ? source : device.borrow(source, bytes); });
    });
}

void Slots::workOnPart(Index part, Access access, Site site, bool knowsPlace,
                       const std::function<void(Store&)>& kernels) {
    StoreSpec spec = specOfPart();
    if (knowsPlace) {
        spec.numRankBits = layout_.numBits - layout_.numPartBits;
        spec.firstIndex = part << layout_.numPartBits;
    }
    const Index slot = slotOf_[part];
    const int holder = slots_[slot].gpu;
    const bool isInPlace =
        holder != host && (site == Site::anyGpu || devices_[holder].ordinal == devices_.back().ordinal);
    // One channel does all the work on the scratch slot, which keeps that in order.
    enqueue({isInPlace ? holder : stagingGpu()}, std::array{slot}, [&](PartDevice& device) {
        std::byte* const own = slots_[slot].address;
        std::byte* const address = isInPlace ? own : device.memory();
        const auto stage = [&](void* destination, const void* source) {
            if (isInPlace) return;
            device.copy(Channel::compute, destination, source, layout_.bytesPerPart);
            bytesSent_ += layout_.bytesOf(1);
        };
        const std::unique_ptr<Store> store = device.view(Channel::compute, spec, address);
        if (access != Access::overwrite && isZero_[part]) store->kernels().fill(0, 0, 0);
        if (access != Access::overwrite && !isZero_[part]) stage(address, own);
        kernels(*store);
        if (access == Access::read) return;
        stage(own, address);
        isZero_[part] = false;
    });
}

std::byte* Slots::addressOnHost(Index part) {
    finish();
    realise(part);
    return slots_[slotOf_[part]].address;
}

void Slots::transfer(Index start, Index count, Access access,
                     const std::function<void(PartDevice&, std::byte*, std::size_t, std::size_t)>& move) {
    const std::size_t ampBytes = bytesPerAmplitude(spec_.precision);
    const Index partSize = powerOfTwo(layout_.numPartBits);
    // A copy between two places on the host need not wait for its channel.
    finish();
    for (Index done = 0; done < count;) {
        const Index part = (start + done) / partSize;
        const Index skipped = (start + done) % partSize;
        const Index size = std::min(count - done, partSize - skipped);
        if (access == Access::overwrite && size == partSize) isZero_[part] = false;
        realise(part);
        const Slot& slot = slots_[slotOf_[part]];
        enqueue({slot.gpu == host ? stagingGpu() : slot.gpu}, std::array{slotOf_[part]}, [&](PartDevice& device) {
            move(device, slot.address + (skipped * ampBytes), done * ampBytes, size * ampBytes);
        });
        done += size;
    }
    finish();
}

void Slots::upload(Index start, Index count, const void* source) {
    transfer(start, count, Access::overwrite,
             [&](PartDevice& device, std::byte* address, std::size_t offset, std::size_t bytes) {
                 device.copy(Channel::compute, address, static_cast<const std::byte*>(source) + offset, bytes);
             });
}

void Slots::download(Index start, Index count, void* destination) {
    transfer(start, count, Access::read,
             [&](PartDevice& device, const std::byte* address, std::size_t offset, std::size_t bytes) {
                 device.copy(Channel::compute, static_cast<std::byte*>(destination) + offset, address, bytes);
             });
}

}  // namespace quest::parts
