#include "api/support/handles.hpp"

#include <atomic>
#include <tuple>

#include "api/support/raw_amplitudes.hpp"
#include "core/backend/backends.hpp"
#include "core/base/checks.hpp"
#include "core/state/environment.hpp"

namespace quest::api {

namespace {

using Handle = unsigned long long;

struct Slot {
    std::recursive_mutex mutex;
    Handle handle = 0;
    std::unique_ptr<Register> owned;
};

/// A handle is a serial number above the index of a slot. Slots never move, so finding one takes no shared lock.
class Table {
public:
    [[nodiscard]] Slot* find(Handle handle) const {
        const std::size_t index = handle & lowBits(indexBits);
        return index < numSlots() ? &(*pages_[index / pageSize])[index % pageSize] : nullptr;
    }

    [[nodiscard]] std::size_t numSlots() const { return numSlots_.load(std::memory_order_acquire); }

    Handle reserve() {
        const std::scoped_lock lock(mutex_);
        if (vacant_.empty()) addPage();
        const std::size_t index = vacant_.back();
        vacant_.pop_back();
        return (++lastSerial_ << indexBits) | index;
    }

    void vacate(Handle handle) {
        const std::scoped_lock lock(mutex_);
        vacant_.push_back(handle & lowBits(indexBits));
    }

private:
    static constexpr int indexBits = 22;
    static constexpr std::size_t pageSize = 256;
    using Page = std::array<Slot, pageSize>;

    void addPage() {
        const std::size_t first = numSlots();
        checkAlways(first < bit(indexBits), "{} registers exist, which is the limit. Destroy some.", first);
        pages_[first / pageSize] = std::make_unique<Page>();
        for (std::size_t k = pageSize; k-- > 0;) vacant_.push_back(first + k);
        numSlots_.store(first + pageSize, std::memory_order_release);
    }

    std::mutex mutex_;
    std::array<std::unique_ptr<Page>, bit(indexBits) / pageSize> pages_;
    std::atomic<std::size_t> numSlots_{0};
    std::vector<std::size_t> vacant_;
    Handle lastSerial_ = 0;
};

/// Never destroyed: at exit, the GPU's runtime may have gone before a leaked register could release its memory.
Table& table() {
    static Table& instance = *new Table;
    return instance;
}

constexpr const char* notLive =
    "The Qureg was destroyed, or never created. Use one that createQureg or a like function returned.";

[[gnu::always_inline]] inline Slot& lockSlot(const Qureg& qureg, std::unique_lock<std::recursive_mutex>& lock) {
    Slot* slot = table().find(qureg.handle);
    if (slot == nullptr) throw InputError(notLive);
    lock = std::unique_lock(slot->mutex);
    if (slot->handle != qureg.handle || !slot->owned) throw InputError(notLive);
    const Register& target = *slot->owned;
    checkAlways(
        qureg.numQubits == target.numQubits() && qureg.numAmps == target.numAmps() &&
            qureg.isDensityMatrix == static_cast<int>(target.isDensityMatrix()),
        "The Qureg's fields were altered: numQubits is {}, isDensityMatrix {} and numAmps {}. Leave them as created.",
        qureg.numQubits, qureg.isDensityMatrix, qureg.numAmps);
    return *slot;
}

}  // namespace

Qureg publish(std::unique_ptr<Register> owned) {
    const RegisterSpec& spec = owned->spec();
    Qureg qureg{};
    qureg.isMultithreaded = static_cast<int>(spec.isMultithreaded);
    qureg.isGpuAccelerated = static_cast<int>(spec.device == Device::gpu);
    qureg.isDistributed = static_cast<int>(owned->isDistributed());
    qureg.rank = static_cast<int>(owned->firstIndex() >> spec.numLocalBits());
    qureg.numNodes = 1 << spec.numRankBits;
    qureg.logNumNodes = spec.numRankBits;
    qureg.isDensityMatrix = static_cast<int>(spec.isDensityMatrix);
    qureg.numQubits = spec.numQubits;
    qureg.numAmps = owned->numAmps();
    qureg.numAmpsPerNode = owned->numLocalAmps();
    qureg.logNumAmps = spec.numVectorQubits();
    qureg.logNumAmpsPerNode = spec.numLocalBits();
    qureg.logNumColsPerNode = spec.isDensityMatrix ? spec.numQubits - spec.numRankBits : 0;
    if (spec.precision == nativePrecision) {
        qureg.cpuAmps = static_cast<qcomp*>(owned->hostData());
        qureg.gpuAmps = static_cast<qcomp*>(owned->deviceData());
        qureg.cpuCommBuffer = static_cast<qcomp*>(owned->tokenBuffer(Device::cpu));
        qureg.gpuCommBuffer = static_cast<qcomp*>(owned->tokenBuffer(Device::gpu));
    }
    qureg.handle = table().reserve();

    Slot& slot = *table().find(qureg.handle);
    const std::scoped_lock lock(slot.mutex);
    watchRawAccess(*owned);
    slot.handle = qureg.handle;
    slot.owned = std::move(owned);
    return qureg;
}

void destroy(const Qureg& qureg) {
    std::unique_lock<std::recursive_mutex> lock;
    std::unique_ptr<Register>& owned = lockSlot(qureg, lock).owned;
    stopWatchingRawAccess(*owned);
    // A forked child may not call the GPU's driver or MPI, even to free what it has inherited.
    if (environment::isLostToFork(owned->spec())) std::ignore = owned.release();
    owned.reset();
    table().vacate(qureg.handle);
}

void forEachRegister(const std::function<void(Register&)>& visit) {
    for (std::size_t index = 0; index < table().numSlots(); index++) {
        Slot& slot = *table().find(index);
        const std::scoped_lock lock(slot.mutex);
        if (slot.owned && !environment::isLostToFork(slot.owned->spec())) visit(*slot.owned);
    }
}

void synchroniseAll() {
    forEachRegister([](Register& each) { each.synchronise(); });
}

void flushAll() {
    forEachRegister([](Register& each) { each.flushed(); });
}

Locked::Locked(const Qureg& qureg) {
    Register& target = *lockSlot(qureg, lock_).owned;
    const RegisterSpec& spec = target.spec();
    if (spec.device == Device::gpu || target.isDistributed()) {
        checkAlways(
            !environment::isLostToFork(spec),
            "The register is on a GPU or distributed, and belongs to the process from which this one was forked. "
            "Create a register here, or spawn the process.");
        if (target.isViewedOnGpu()) gpu::waitForDevice();
    }
    register_.reset(&target);
}

void Locked::waitQuietly() noexcept {
    try {
        gpu::waitForDevice();
    } catch (
        const Error&) {  // NOLINT(bugprone-empty-catch): the device's fault persists, and the next call reports it.
    }
}

LockedTogether::LockedTogether(std::span<const Qureg> quregs) {
    // Only one thread at a time may wait for a register while it holds another.
    static std::mutex gathering;
    const std::scoped_lock lock(gathering);
    held_.reserve(quregs.size());
    for (const Qureg& qureg : quregs) held_.emplace_back(qureg);
}

}  // namespace quest::api
