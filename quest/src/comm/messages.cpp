#include "comm/messages.hpp"

#include <algorithm>
#include <array>

#include "comm/world.hpp"
#include "core/backend/backends.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/runtime/launch.hpp"
#include "core/runtime/settings.hpp"

namespace quest::comm {

namespace {

/// One piece is packed and one unpacked while two travel. More would only take memory.
constexpr Index maxSlots = 4;

struct Allocator {
    void* (*allocate)(std::size_t);
    void (*release)(void*) noexcept;
};

/// By Staging.
constexpr std::array<Allocator, 3> allocators{
    {{[](std::size_t bytes) { return operator new(bytes, std::align_val_t{64}); },
      [](void* memory) noexcept { operator delete(memory, std::align_val_t{64}); }},
     {gpu::allocatePinned, gpu::releasePinned},
     {gpu::allocate, gpu::release}}};

/// All registers share these, since only one can be exchanging. Networks register memory, which is slow, so it is kept.
struct Buffer {
    void* data = nullptr;
    Index bytes = 0;
};
std::array<Buffer, allocators.size()> buffers;

void release(std::size_t kind) noexcept {
    if (buffers[kind].data != nullptr) allocators[kind].release(buffers[kind].data);
    buffers[kind] = {};
}

std::byte* reserve(Staging staging, Index bytes) {
    const auto kind = static_cast<std::size_t>(staging);
    if (bytes > buffers[kind].bytes) {
        release(kind);
        buffers[kind] = {allocators[kind].allocate(bytes), bytes};
    }
    return static_cast<std::byte*>(buffers[kind].data);
}

/// A ring of slots, each with one piece on its way out, and on its way in the piece that will replace it.
class Pipeline {
public:
    Pipeline(Store& store, Index ampsPerExchange, Staging staging)
        : store_(store), staging_(staging), ampBytes_(static_cast<Index>(bytesPerAmplitude(store.spec().precision))) {
        // What is sent and what is awaited both count as in flight.
        const Index maxEachWay = settings::get(Setting::maxBytesInFlight) / 2;
        const Index maxBytes = std::min(settings::get(Setting::maxMessageBytes), maxEachWay);
        pieceAmps_ = std::min(ampsPerExchange, powerOfTwo(highestBit(maxBytes / ampBytes_)));
        numSlots_ = std::min(maxEachWay / pieceBytes(), maxSlots);
        memory_ = reserve(staging, 2 * numSlots_ * pieceBytes());
    }

    void send(const Exchange& exchange) {
        for (Index first = 0; first < exchange.own.size(); first += pieceAmps_) {
            if (numPosted_ - numLanded_ == numSlots_) land();
            post(exchange, first);
        }
    }

    void drain() {
        while (numLanded_ < numPosted_) land();
        store_.wait();
    }

private:
    struct Slot {
        std::array<MPI_Request, 2> requests{};
        Domain domain;
        Index first = 0;
    };

    [[nodiscard]] Index pieceBytes() const { return pieceAmps_ * ampBytes_; }
    [[nodiscard]] std::byte* inbox(Index piece) const { return memory_ + 2 * (piece % numSlots_) * pieceBytes(); }

    /// A piece that lies in one run is sent from where it is, if MPI can reach that.
    const void* outgoing(const Domain& domain, Index first, std::byte* outbox) {
        if (staging_ == Staging::host && isSubset(pieceAmps_ - 1, domain.varying))
            return static_cast<std::byte*>(store_.data()) +
                   (insertZeros(first, domain.gaps()) | domain.fixed) * ampBytes_;
        store_.kernels().pack({domain, first, pieceAmps_}, outbox);
        // This also sees the slot's last piece out of its inbox.
        store_.wait();
        return outbox;
    }

    void post(const Exchange& exchange, Index first) {
        std::byte* const in = inbox(numPosted_);
        const void* const out = outgoing(exchange.own, first, in + pieceBytes());
        Slot& slot = slots_[numPosted_++ % numSlots_];
        slot.domain = exchange.own;
        slot.first = first;
        const auto size = static_cast<int>(pieceBytes());
        launch({{"quest::sendMessage", Pattern::message}, Device::cpu, {.bytesRead = size, .bytesWritten = size}}, [&] {
            check(MPI_Irecv(in, size, MPI_BYTE, exchange.partner, 0, communicator(), slot.requests.data()), "receive");
            check(MPI_Isend(out, size, MPI_BYTE, exchange.partner, 0, communicator(), &slot.requests[1]), "send");
        });
    }

    void land() {
        Slot& slot = slots_[numLanded_ % numSlots_];
        launch({{"quest::awaitMessage", Pattern::message}, Device::cpu, {}},
               [&] { check(MPI_Waitall(2, slot.requests.data(), MPI_STATUSES_IGNORE), "deliver a message"); });
        store_.kernels().unpack({slot.domain, slot.first, pieceAmps_}, inbox(numLanded_++));
    }

    Store& store_;
    Staging staging_;
    Index ampBytes_;
    Index pieceAmps_;
    Index numSlots_;
    std::byte* memory_;
    std::array<Slot, maxSlots> slots_;
    Index numPosted_ = 0;
    Index numLanded_ = 0;
};

}  // namespace

void exchangeByMessages(Store& store, std::span<const Exchange> exchanges, Staging staging) {
    if (exchanges.empty()) return;
    Pipeline pipeline(store, exchanges.front().own.size(), staging);
    for (const Exchange& exchange : exchanges) pipeline.send(exchange);
    pipeline.drain();
}

void releaseBuffers() noexcept {
    for (std::size_t kind = 0; kind < buffers.size(); kind++) release(kind);
}

}  // namespace quest::comm
