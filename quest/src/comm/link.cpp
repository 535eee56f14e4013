/** @file
 * Chooses the route of each exchange: straight between the GPUs of one machine, or else by messages.
 */
#include <algorithm>
#include <exception>
#include <vector>

#include "comm/messages.hpp"
#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/base/checks.hpp"
#include "core/runtime/settings.hpp"

namespace quest::comm {

namespace {

bool isForced(GpuExchange route) { return settings::get(Setting::gpuExchange) == static_cast<int>(route); }

Staging stagingFor(const Store& store) {
    if (store.spec().device == Device::cpu) return Staging::host;
    if (isForced(GpuExchange::staged)) return Staging::pinned;
    if (!isForced(GpuExchange::direct)) return world().isGpuAware.value_or(false) ? Staging::device : Staging::pinned;
    checkAlways(
        world().isGpuAware.value_or(true),
        "QUEST_GPU_EXCHANGE is direct, but this MPI says that it is not GPU-aware. Choose auto, ipc or staged.");
    return Staging::device;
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

    /// No rank may free its store while another has it mapped. One that is failing cannot count on the others to come.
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
        const Staging staging = stagingFor(store_);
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
        exchangeByMessages(store_, byMessage, staging);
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

    /// Each partner swaps half of the amplitudes, so that both GPUs and both directions of their wire are busy.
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

std::unique_ptr<Link> makeLink(Store& store) { return std::make_unique<StoreLink>(store); }

}  // namespace quest::comm
