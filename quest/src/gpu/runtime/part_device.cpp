/** @file
 * A GPU's share of a state in parts. Each channel is a stream, and each marker an event.
 */
#include "core/backend/part_device.hpp"

#include <vector>

#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

namespace {

class GpuPartDevice final : public PartDevice {
public:
    GpuPartDevice(int ordinal, std::size_t bytes, const StoreSpec& spec)
        : ordinal_(ordinal), spec_(spec), memory_(deviceMemoryOn(ordinal, bytes, "quest::amplitudes")) {
        streams_.reserve(numChannels);
        for (int k = 0; k < numChannels; k++) streams_.push_back(Stream::lease(spec_, ordinal));
    }

    [[nodiscard]] std::byte* memory() const override { return memory_.get(); }

    std::unique_ptr<Store> view(Channel channel, const StoreSpec& spec, void* data) override {
        return makeView(spec, streamOf(channel), data);
    }

    void copy(Channel channel, void* destination, const void* source, std::size_t bytes) override {
        streamOf(channel).copy(destination, source, bytes);
    }

    /// The kernels have their own uses for the compute channel's scratch memory, but nothing else uses that of a copy.
    const void* borrow(const void* source, std::size_t bytes) override {
        void* const own = streamOf(Channel::arrivals).scratch(bytes);
        copy(Channel::compute, own, source, bytes);
        return own;
    }

    Marker mark(Channel channel) override { return recordMarker(streamOf(channel)); }

    void await(Channel channel, const Marker& marker) override { awaitMarker(streamOf(channel), marker); }

    void finish(Channel channel) override { streamOf(channel).wait("quest::synchronise"); }

    bool tryToReach(int ordinal) override {
        if (ordinal == ordinal_) return true;
        const DeviceScope scope(ordinal_);
        int canReach = 0;
        if (!succeeds(cudaDeviceCanAccessPeer(&canReach, ordinal_, ordinal)) || canReach == 0) return false;
        const cudaError_t status = cudaDeviceEnablePeerAccess(ordinal, 0);
        return succeeds(status) || status == cudaErrorPeerAccessAlreadyEnabled;
    }

private:
    Stream& streamOf(Channel channel) { return *streams_[static_cast<int>(channel)]; }

    int ordinal_;
    StoreSpec spec_;
    std::vector<Stream::Lease> streams_;
    Memory memory_;
};

}  // namespace

std::unique_ptr<PartDevice> makePartDevice(int ordinal, std::size_t bytes, const StoreSpec& spec) {
    return std::make_unique<GpuPartDevice>(ordinal, bytes, spec);
}

std::shared_ptr<void> tryToPin(void* memory, std::size_t bytes) {
    const DeviceScope scope;
    if (!succeeds(cudaHostRegister(memory, bytes, cudaHostRegisterPortable))) return nullptr;
    return {memory, [](void* pinned) {
                const DeviceScope home;
                warnIfFailed(cudaHostUnregister(pinned), "unpin host memory");
            }};
}

}  // namespace quest::gpu
