#include "core/state/parts/hardware.hpp"

#include <cstring>

#include "core/backend/backends.hpp"
#include "core/backend/shard.hpp"
#include "core/base/host_memory.hpp"
#include "core/runtime/events.hpp"

namespace quest::parts {

namespace {

class ObservedHostMemory {
public:
    explicit ObservedHostMemory(std::size_t bytes)
        : memory_(bytes, HostMemory::Use::whole),
          observed_({Space::host, "quest::amplitudes", memory_.data(), bytes}) {}

    static std::shared_ptr<void> allocate(std::size_t bytes) {
        const auto owner = std::make_shared<ObservedHostMemory>(bytes);
        return {owner, owner->memory_.data()};
    }

private:
    HostMemory memory_;
    ObservedAllocation observed_;
};

/// The driver allocates pinned memory at 3 GB/s. Pinning huge pages that all threads have touched is ten times faster.
std::shared_ptr<void> allocatePinned(std::size_t bytes) {
    constexpr std::size_t minBytes = std::size_t{2} << 20;
    constexpr Index pageBytes = 4096;
    struct Block {
        std::shared_ptr<void> memory;
        std::shared_ptr<void> pin;  ///< Released before the memory.
    };
    if (bytes >= minBytes) {
        const auto block = std::make_shared<Block>();
        block->memory = ObservedHostMemory::allocate(bytes);
        auto* const data = static_cast<std::byte*>(block->memory.get());
        const auto size = static_cast<Index>(bytes);
#if QUEST_COMPILE_OMP
#pragma omp parallel for schedule(static) num_threads(cpu::numThreads())
#endif
        for (Index offset = 0; offset < size; offset += pageBytes) data[offset] = std::byte{0};
        block->pin = gpu::tryToPin(data, bytes);
        if (block->pin) return {block, data};
    }
    return {gpu::allocatePinned(bytes), gpu::releasePinned};
}

/// A device whose work is done when the call returns. Without memory, it is a model.
class ImmediateDevice final : public PartDevice {
public:
    explicit ImmediateDevice(std::shared_ptr<void> memory) : memory_(std::move(memory)) {}

    [[nodiscard]] std::byte* memory() const override { return static_cast<std::byte*>(memory_.get()); }

    std::unique_ptr<Store> view(Channel /*channel*/, const StoreSpec& spec, void* data) override {
        return memory_ ? cpu::makeView(spec, data) : makeModelStore(spec);
    }

    void copy(Channel /*channel*/, void* destination, const void* source, std::size_t bytes) override {
        if (!memory_) return;
        launch(copyLaunch("quest::copy", Device::cpu, destination, source, bytes),
               [&] { std::memcpy(destination, source, bytes); });
    }

    const void* borrow(const void* source, std::size_t /*bytes*/) override { return source; }
    Marker mark(Channel /*channel*/) override { return nullptr; }
    void await(Channel /*channel*/, const Marker& /*marker*/) override {}
    void finish(Channel /*channel*/) override {}
    bool tryToReach(int /*ordinal*/) override { return true; }

private:
    std::shared_ptr<void> memory_;
};

}  // namespace

Hardware hardwareFor(const StoreSpec& spec) {
    if (spec.device == Device::cpu)
        return {0,
                [](int /*ordinal*/, std::size_t bytes) {
                    return std::make_unique<ImmediateDevice>(ObservedHostMemory::allocate(bytes));
                },
                ObservedHostMemory::allocate};
    return {gpu::ordinal(),
            [spec](int ordinal, std::size_t bytes) { return gpu::makePartDevice(ordinal, bytes, spec); },
            allocatePinned};
}

Hardware modelledHardware() {
    return {0, [](int /*ordinal*/, std::size_t /*bytes*/) { return std::make_unique<ImmediateDevice>(nullptr); },
            [](std::size_t /*bytes*/) { return std::shared_ptr<void>(); }};
}

}  // namespace quest::parts
