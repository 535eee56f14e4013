/** @file
 * Exchanges amplitudes between ranks in place. GPUs of one machine swap them directly. All other exchanges are
 * messages, which pass in pieces through a small buffer.
 */
#include <algorithm>
#include <array>
#include <exception>
#include <vector>

#include "comm/world.hpp"
#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/base/checks.hpp"
#include "core/runtime/launch.hpp"
#include "core/runtime/settings.hpp"

namespace quest::comm {

namespace {

/// One piece is packed and one unpacked while two travel. More slots would only take memory.
constexpr Index maxSlots = 4;

/// The memory that messages pass through. Only a GPU-aware MPI can use a buffer on the device.
enum class BufferKind : std::uint8_t { host, pinned, device };

struct Allocator {
    void* (*allocate)(std::size_t);
    void (*release)(void*) noexcept;
};

/// Indexed by BufferKind.
constexpr std::array<Allocator, 3> allocators{
    {{[](std::size_t bytes) { return operator new(bytes, std::align_val_t{64}); },
      [](void* memory) noexcept { operator delete(memory, std::align_val_t{64}); }},
     {gpu::allocatePinned, gpu::releasePinned},
     {gpu::allocate, gpu::release}}};

/// All registers share the buffers, since only one exchanges at a time. A buffer is kept between exchanges, because a
/// network is slow to pin new memory.
struct Buffer {
    void* data = nullptr;
    Index bytes = 0;
};
std::array<Buffer, allocators.size()> buffers;

void release(std::size_t kind) noexcept {
    if (buffers[kind].data != nullptr) allocators[kind].release(buffers[kind].data);
    buffers[kind] = {};
}

std::byte* reserve(BufferKind bufferKind, Index bytes) {
    const auto kind = static_cast<std::size_t>(bufferKind);
    if (bytes > buffers[kind].bytes) {
        release(kind);
        buffers[kind] = {allocators[kind].allocate(bytes), bytes};
    }
    return static_cast<std::byte*>(buffers[kind].data);
}

/// A ring of slots. Each holds one outgoing piece, and the incoming piece that will replace it.
class Pipeline {
public:
    Pipeline(Store& store, Index ampsPerExchange, BufferKind bufferKind)
        : store_(store),
          bufferKind_(bufferKind),
          ampBytes_(static_cast<Index>(bytesPerAmplitude(store.spec().precision))) {
        // What is sent and what is awaited both count as in flight.
        const Index maxEachWay = settings::get(Setting::maxBytesInFlight) / 2;
        const Index maxBytes = std::min(settings::get(Setting::maxMessageBytes), maxEachWay);
        pieceAmps_ = std::min(ampsPerExchange, powerOfTwo(highestBit(maxBytes / ampBytes_)));
        numSlots_ = std::min(maxEachWay / pieceBytes(), maxSlots);
        memory_ = reserve(bufferKind, 2 * numSlots_ * pieceBytes());
    }

    void send(const Exchange& exchange) {
        for (Index first = 0; first < exchange.own.size(); first += pieceAmps_) {
            if (numPosted_ - numReceived_ == numSlots_) receive();
            post(exchange, first);
        }
    }

    void drain() {
        while (numReceived_ < numPosted_) receive();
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

    /// A contiguous piece of a host store is sent from where it lies, without packing.
    const void* outgoing(const Domain& domain, Index first, std::byte* outbox) {
        if (bufferKind_ == BufferKind::host && isSubset(pieceAmps_ - 1, domain.varying))
            return static_cast<std::byte*>(store_.data()) +
                   (insertZeros(first, domain.gaps()) | domain.fixed) * ampBytes_;
        store_.kernels().pack({domain, first, pieceAmps_}, outbox);
        // This wait also ensures that the slot's previous piece has been unpacked from its inbox.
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

    void receive() {
        Slot& slot = slots_[numReceived_ % numSlots_];
        launch({{"quest::awaitMessage", Pattern::message}, Device::cpu, {}},
               [&] { check(MPI_Waitall(2, slot.requests.data(), MPI_STATUSES_IGNORE), "deliver a message"); });
        store_.kernels().unpack({slot.domain, slot.first, pieceAmps_}, inbox(numReceived_++));
    }

    Store& store_;
    BufferKind bufferKind_;
    Index ampBytes_;
    Index pieceAmps_;
    Index numSlots_;
    std::byte* memory_;
    std::array<Slot, maxSlots> slots_;
    Index numPosted_ = 0;
    Index numReceived_ = 0;
};

/// The exchanges are equally large, and all with other ranks. Returns when the amplitudes are in place.
void exchangeByMessages(Store& store, std::span<const Exchange> exchanges, BufferKind bufferKind) {
    if (exchanges.empty()) return;
    Pipeline pipeline(store, exchanges.front().own.size(), bufferKind);
    for (const Exchange& exchange : exchanges) pipeline.send(exchange);
    pipeline.drain();
}

bool isForced(GpuExchange route) { return settings::get(Setting::gpuExchange) == static_cast<int>(route); }

BufferKind bufferKindFor(const Store& store) {
    if (store.spec().device == Device::cpu) return BufferKind::host;
    if (isForced(GpuExchange::staged)) return BufferKind::pinned;
    if (!isForced(GpuExchange::direct))
        return world().isGpuAware.value_or(false) ? BufferKind::device : BufferKind::pinned;
    checkAlways(
        world().isGpuAware.value_or(true),
        "QUEST_GPU_EXCHANGE is direct, but this MPI says that it is not GPU-aware. Choose auto, ipc or staged.");
    return BufferKind::device;
}

/// The stores of this machine's other ranks, mapped into this process.
class Neighbours {
public:
    explicit Neighbours(const Store& store) : amps_(world().numRanks) {
        struct Offer {
            int node;
            gpu::MemoryHandle handle;
        };
        const std::optional<gpu::MemoryHandle> handle = gpu::exportMemory(store.data());
        if (ranks::any(!handle)) return;
        const Offer own{world().node, handle.value_or(gpu::MemoryHandle{})};
        const std::vector<Offer> offers = ranks::concatenate(&own, 1);
        bool hasFailed = false;
        for (int rank = 0; rank < world().numRanks; rank++) {
            if (rank == world().rank || offers[rank].node != own.node) continue;
            amps_[rank].reset(gpu::importMemory(offers[rank].handle));
            hasFailed |= !amps_[rank];
        }
        areReachable_ = !ranks::any(hasFailed);
    }

    Neighbours(const Neighbours&) = delete;
    Neighbours& operator=(const Neighbours&) = delete;

    /// Waits for the other ranks, since none may free its store while another has it mapped. A rank that is failing
    /// skips the wait, since the others may never reach it.
    ~Neighbours() {
        amps_.clear();
        try {
            if (std::uncaught_exceptions() == 0) ranks::barrier();
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next collective meets the same fault.
        }
    }

    [[nodiscard]] bool areReachable() const { return areReachable_; }

    /// Null for a rank on another machine.
    [[nodiscard]] void* ampsOf(int rank) const { return amps_[rank].get(); }

private:
    struct Close {
        void operator()(void* memory) const { gpu::closeImport(memory); }
    };

    std::vector<std::unique_ptr<void, Close>> amps_;
    bool areReachable_ = false;
};

class StoreLink final : public Link {
public:
    explicit StoreLink(Store& store) : store_(store) {}

    void exchange(std::span<const Exchange> exchanges) override {
        checkAlways(world().isActive, "The QuEST environment was finalised. Call finalizeQuESTEnv last.");
        const BufferKind bufferKind = bufferKindFor(store_);
        store_.wait();
        ranks::barrier();
        const bool isMapped = mapNeighbours();
        std::vector<Exchange> byMessage;
        for (const Exchange& exchange : exchanges) {
            if (exchange.partner == world().rank) continue;
            if (isMapped && neighbours_->ampsOf(exchange.partner) != nullptr)
                swapHalf(exchange);
            else
                byMessage.push_back(exchange);
        }
        exchangeByMessages(store_, byMessage, bufferKind);
        if (!isMapped) return;
        store_.wait();
        ranks::barrier();
    }

private:
    bool mapNeighbours() {
        if (store_.spec().device != Device::gpu || isForced(GpuExchange::direct) || isForced(GpuExchange::staged))
            return false;
        if (!neighbours_) neighbours_ = std::make_unique<Neighbours>(store_);
        checkAlways(
            neighbours_->areReachable() || !isForced(GpuExchange::ipc),
            "QUEST_GPU_EXCHANGE is ipc, but the ranks of a node cannot map each other's GPU memory. Let every rank "
            "see all the node's GPUs, or choose auto.");
        return neighbours_->areReachable();
    }

    /// Each partner swaps half of the amplitudes, so that both GPUs and both directions of their link are busy.
    void swapHalf(const Exchange& exchange) {
        const Index half = exchange.own.size() / 2;
        const Stretch stretch = world().rank < exchange.partner
                                    ? Stretch{exchange.own, 0, half}
                                    : Stretch{exchange.own, half, exchange.own.size() - half};
        if (stretch.count > 0)
            store_.kernels().swapWith(stretch, neighbours_->ampsOf(exchange.partner), exchange.partners.fixed);
    }

    Store& store_;
    std::unique_ptr<Neighbours> neighbours_;
};

}  // namespace

void releaseBuffers() noexcept {
    for (std::size_t kind = 0; kind < buffers.size(); kind++) release(kind);
}

std::unique_ptr<Link> makeLink(Store& store) { return std::make_unique<StoreLink>(store); }

}  // namespace quest::comm
