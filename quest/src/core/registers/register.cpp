#include "core/registers/register.hpp"

#include <optional>

#include "core/backend/backends.hpp"
#include "core/base/host_memory.hpp"
#include "core/distribution/model_store.hpp"
#include "core/distribution/ranks.hpp"
#include "core/distribution/shard.hpp"
#include "core/launch/events.hpp"
#include "core/planner/engine.hpp"
#include "core/registers/capacity.hpp"
#include "core/settings/settings.hpp"

namespace quest {

namespace {

/// From this size, one planned pass for both sides of a density matrix beats two unplanned ones.
constexpr int minBitsToFuseBothSides = 18;

constexpr const char* syncAdvice =
    "A sync of a distributed register with queued gates is collective. Call syncQuESTEnv on every rank before a sync "
    "that only some make.";

StoreSpec shareOf(const RegisterSpec& spec, int rank) {
    return {spec.numLocalBits(),  spec.precision,   spec.device,
            spec.isMultithreaded, spec.numRankBits, spec.numRankBits > 0 ? Index{rank} << spec.numLocalBits() : 0};
}

std::unique_ptr<Store> makeStore(const StoreSpec& spec) {
    return spec.device == Device::gpu ? gpu::makeStore(spec) : cpu::makeStore(spec);
}

}  // namespace

struct Register::Parts {
    Parts(const RegisterSpec& spec, Modelled /*tag*/)
        : store(makeModelStore(shareOf(spec, 0))), shard(std::make_unique<Shard>(*store, nullptr)), engine(*shard) {}

    explicit Parts(const RegisterSpec& spec)
        : store(makeStore(shareOf(spec, ranks::own()))),
          shard(spec.numRankBits > 0 ? std::make_unique<Shard>(*store, comm::makeLink(*store)) : nullptr),
          engine(shard ? Engine(*shard) : Engine(*store)) {
        if (spec.device != Device::gpu) return;
        if (shard) deviceToken.reset(gpu::allocate(sizeof hostToken));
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
    std::unique_ptr<Shard> shard;
    Engine engine;
    Complex hostToken;
    std::unique_ptr<void, decltype(&gpu::release)> deviceToken{nullptr, gpu::release};
    std::optional<HostMemory> mirror;
    std::optional<ObservedAllocation> observedMirror;
    bool isFusing = false;
};

Register::Register(const RegisterSpec& spec) : spec_(spec) {
    ranks::agree([&] {
        if (spec.numQubits > maxQubitsThatFit(spec)) refuseForSize(spec);
        try {
            parts_ = std::make_unique<Parts>(spec);
        } catch (const std::bad_alloc&) {
            refuseForSize(spec);
        }
    });
}

Register::Register(const RegisterSpec& spec, Modelled tag) : spec_(spec), parts_(std::make_unique<Parts>(spec, tag)) {}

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

void Register::expectBasisState(Index index) { parts_->engine.expectBasisState(index); }

Store& Register::holding(Mask qubits) {
    parts_->engine.makeLocal(qubits);
    return *parts_->store;
}

Store& Register::splitOn(const std::vector<int>& qubits) {
    parts_->engine.splitOn(qubits);
    return *parts_->store;
}

void Register::permuteBy(const std::vector<Operation>& operations) {
    for (const Operation& operation : operations) parts_->engine.defer(operation);
}

void Register::flipRankBits(Mask bits) { parts_->shard->flip(bits); }

Index Register::firstIndex() const { return parts_->store->spec().firstIndex; }

Traffic Register::traffic() const { return parts_->shard ? parts_->shard->traffic() : Traffic{}; }

void* Register::tokenBuffer(Device device) const {
    if (!isDistributed()) return nullptr;
    return device == Device::gpu ? parts_->deviceToken.get() : &parts_->hostToken;
}

const BitMap& Register::map() const { return parts_->engine.map(); }

void* Register::hostData() const { return parts_->mirror ? parts_->mirror->data() : parts_->store->data(); }

void* Register::deviceData() const { return parts_->mirror ? parts_->store->data() : nullptr; }

void Register::copyToHost(Index start, Index count) {
    const ranks::Advice advice(syncAdvice);
    synchronise();
    if (parts_->mirror)
        parts_->store->download(start, count,
                                static_cast<std::byte*>(hostData()) + start * bytesPerAmplitude(spec_.precision));
}

void Register::copyToDevice(Index start, Index count) {
    const ranks::Advice advice(syncAdvice);
    synchronise();
    if (parts_->mirror)
        parts_->store->upload(start, count,
                              static_cast<std::byte*>(hostData()) + start * bytesPerAmplitude(spec_.precision));
}

}  // namespace quest
