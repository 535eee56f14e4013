#include "core/registers/register.hpp"

#include <optional>

#include "core/backend/backends.hpp"
#include "core/base/host_memory.hpp"
#include "core/launch/events.hpp"
#include "core/planner/engine.hpp"
#include "core/registers/capacity.hpp"
#include "core/settings/settings.hpp"

namespace quest {

namespace {

/// From this size, one planned pass for both sides of a density matrix beats two unplanned ones.
constexpr int minBitsToFuseBothSides = 18;

std::unique_ptr<Store> makeStore(const RegisterSpec& spec) {
    const StoreSpec storeSpec{spec.numVectorQubits(), spec.precision, spec.device, spec.isMultithreaded};
    return spec.device == Device::gpu ? gpu::makeStore(storeSpec) : cpu::makeStore(storeSpec);
}

}  // namespace

struct Register::Parts {
    explicit Parts(const RegisterSpec& spec) : store(makeStore(spec)), engine(*store) {
        if (spec.device != Device::gpu) return;
        const std::size_t bytes = store->numAmps() * bytesPerAmplitude(spec.precision);
        mirror.emplace(bytes, HostMemory::Use::sparse);
        observedMirror.emplace(Allocation{Space::host, "quest::mirror", mirror->data(), bytes});
    }

    /// Programs read a host register's amplitudes straight after a gate, so by default only a GPU defers.
    [[nodiscard]] bool defers() const {
        if (isFusing) return true;
        const auto policy = settings::get(Setting::execution);
        return policy == automatic ? store->spec().device == Device::gpu
                                   : static_cast<Execution>(policy) == Execution::deferred;
    }

    std::unique_ptr<Store> store;
    Engine engine;
    std::optional<HostMemory> mirror;
    std::optional<ObservedAllocation> observedMirror;
    bool isFusing = false;
};

Register::Register(const RegisterSpec& spec) : spec_(spec) {
    if (spec.numQubits > maxQubitsThatFit(spec)) refuseForSize(spec);
    try {
        parts_ = std::make_unique<Parts>(spec);
    } catch (const std::bad_alloc&) {
        refuseForSize(spec);
    }
}

Register::~Register() = default;

void Register::apply(Operation operation) {
    if (!spec_.isDensityMatrix) {
        applyToVector(std::move(operation));
        return;
    }
    const auto applyToBothSides = [&] {
        Operation onColumns = conjugated(shifted(operation, spec_.numQubits));
        onColumns.numGates = 0;
        applyToVector(std::move(onColumns));
        applyToVector(std::move(operation));
    };
    if (spec_.numVectorQubits() >= minBitsToFuseBothSides)
        fuse(applyToBothSides);
    else
        applyToBothSides();
}

void Register::applyToVector(Operation operation) {
    willChange();
    if (parts_->defers())
        parts_->engine.defer(std::move(operation));
    else
        parts_->engine.applyNow(operation);
}

void Register::applyOnRight(Operation operation) {
    applyToVector(transposed(shifted(std::move(operation), spec_.numQubits)));
}

void Register::fuse(const std::function<void()>& body) {
    if (parts_->defers()) {
        body();
        return;
    }
    parts_->isFusing = true;
    try {
        body();
    } catch (...) {
        parts_->isFusing = false;
        throw;
    }
    parts_->isFusing = false;
    ordered();
}

Store& Register::flushed() {
    parts_->engine.flush(parts_->defers() ? QubitOrder::any : QubitOrder::restored);
    return *parts_->store;
}

Store& Register::ordered() {
    parts_->engine.flush(QubitOrder::restored);
    return *parts_->store;
}

Store& Register::overwritten() {
    willChange();
    parts_->engine.forget();
    return *parts_->store;
}

const BitMap& Register::map() const { return parts_->engine.map(); }

void* Register::hostData() const { return parts_->mirror ? parts_->mirror->data() : parts_->store->data(); }

void* Register::deviceData() const { return parts_->mirror ? parts_->store->data() : nullptr; }

void Register::copyToHost(Index start, Index count) {
    synchronise();
    if (parts_->mirror)
        parts_->store->download(start, count,
                                static_cast<std::byte*>(hostData()) + start * bytesPerAmplitude(spec_.precision));
}

void Register::copyToDevice(Index start, Index count) {
    synchronise();
    if (parts_->mirror)
        parts_->store->upload(start, count,
                              static_cast<std::byte*>(hostData()) + start * bytesPerAmplitude(spec_.precision));
}

}  // namespace quest
