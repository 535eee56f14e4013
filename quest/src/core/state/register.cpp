#include "core/state/register.hpp"

#include <optional>

#include "core/backend/backends.hpp"
#include "core/backend/costs.hpp"
#include "core/backend/ranks.hpp"
#include "core/backend/shard.hpp"
#include "core/base/checks.hpp"
#include "core/base/generator.hpp"
#include "core/base/host_memory.hpp"
#include "core/planner/engine.hpp"
#include "core/runtime/events.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/capacity.hpp"

namespace quest {

namespace {

/// From this size, one planned pass for both sides of a density matrix beats two unplanned ones.
constexpr int minBitsToFuseBothSides = 18;

constexpr const char* syncAdvice =
    "A sync of a distributed register with queued gates is collective. Call syncQuESTEnv on every rank before a sync "
    "that only some make.";

constexpr const char* exposureAdvice =
    "Code that names cpuAmps or gpuAmps was loaded while a distributed register had gates queued. Load it on every "
    "rank at the same point, or before the register is created.";

StoreSpec shareOf(const RegisterSpec& spec, int rank) {
    return {spec.numLocalBits(),  spec.precision,   spec.device,
            spec.isMultithreaded, spec.numRankBits, spec.numRankBits > 0 ? Index{rank} << spec.numLocalBits() : 0};
}

std::unique_ptr<Store> makeStore(const StoreSpec& spec) {
    return spec.device == Device::gpu ? gpu::makeStore(spec) : cpu::makeStore(spec);
}

/// How many gates after a read are applied directly, before later ones are queued. On a small store all of them are. On
/// a larger store, the direct gates together cost about as much as planning a pass.
Index maxDirectGatesOn(const StoreSpec& store) {
    const DeviceCosts& costs = costsOf(store.device);
    if (store.numRankBits > 0 || store.numBits > costs.planningBits) return 0;
    return store.numBits <= costs.maxDirectBits ? INT64_MAX : powerOfTwo(costs.planningBits - store.numBits);
}

Fingerprint fingerprintOf(const Operation& operation) {
    Fingerprint print;
    print.add(operation.kind, operation.controls.mask, operation.controls.values, operation.string.x,
              operation.string.z);
    for (const int target : operation.targets) print.add(target);
    for (const Complex element : operation.elements) print.add(element);
    return print;
}

template <typename Value>
Value sharedIf(bool isDistributed, Value value) {
    if (isDistributed) ranks::broadcast(&value, sizeof value);
    return value;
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

    [[nodiscard]] bool defers() const {
        if (isFusing) return true;
        if (numViews > 0) return false;
        const auto policy = settings::get(Setting::execution);
        return policy == automatic ? !isExposed : static_cast<Execution>(policy) == Execution::deferred;
    }

    [[nodiscard]] bool mayApplyDirectly() const {
        return maxDirectGates > 0 && !isFusing && settings::get(Setting::execution) == automatic;
    }

    /// The ranks' shares do not form one state if the ranks changed them in different ways.
    [[nodiscard]] bool isInconsistent() const { return shard && ranks::didWorkDiffer(roundOfLastChange); }

    void checkConsistent() const {
        checkAlways(!isInconsistent(),
                    "The ranks changed this register in different ways, so it holds no state. Initialise it again.");
    }

    Store& flush(QubitOrder order) {
        checkConsistent();
        engine.flush(order);
        numDirectGates = 0;
        return *store;
    }

    std::unique_ptr<Store> store;
    std::unique_ptr<Shard> shard;
    Engine engine;
    Complex hostToken;
    std::unique_ptr<void, decltype(&gpu::release)> deviceToken{nullptr, gpu::release};
    std::optional<HostMemory> mirror;
    std::optional<ObservedAllocation> observedMirror;
    bool isFusing = false;
    bool isExposed = false;
    Index numViews = 0;
    Index roundOfLastChange = -1;
    Index maxDirectGates = maxDirectGatesOn(store->spec());
    Index numDirectGates = 0;  ///< Since the last read.
};

Register::Register(const RegisterSpec& spec) : spec_(spec) {
    const ranks::Alone alone(!isDistributed());
    ranks::noteSharedWork(Fingerprint().add(spec.numQubits, spec.isDensityMatrix, spec.precision, spec.device));
    ranks::agree([&] {
        // Asking the system would take a good part of a tiny circuit's time.
        constexpr int maxTinyQubits = 10;
        const bool isTiny =
            spec.device == Device::cpu && spec.numQubits <= maxTinyQubits / (spec.isDensityMatrix ? 2 : 1);
        if (!isTiny && spec.numQubits > maxQubitsThatFit(spec)) refuseForSize(spec);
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
    if (parts_->numDirectGates < parts_->maxDirectGates && parts_->mayApplyDirectly()) {
        parts_->numDirectGates++;
        parts_->engine.applyNow(operation);
        return;
    }
    if (parts_->shard) ranks::noteSharedWork(fingerprintOf(operation));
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
    if (parts_->engine.isSettled()) return parts_->flush(QubitOrder::any);
    const bool isOrderNeeded = parts_->mayApplyDirectly() || !parts_->defers();
    return parts_->flush(isOrderNeeded ? QubitOrder::restored : QubitOrder::any);
}

Store& Register::ordered() { return parts_->flush(QubitOrder::restored); }

void Register::synchronise() {
    if (!parts_->isInconsistent()) ordered().wait();
}

void Register::willChange() {
    parts_->checkConsistent();
    marks_.modify(Device::gpu);
    if (parts_->shard) parts_->roundOfLastChange = ranks::round();
}

void Register::discard() {
    marks_.modify(Device::gpu);
    if (parts_->shard) parts_->roundOfLastChange = ranks::round();
    parts_->engine.forget();
    parts_->numDirectGates = 0;
}

Store& Register::overwritten() {
    discard();
    return *parts_->store;
}

void Register::expectBasisState(Index index) { parts_->engine.expectBasisState(index); }

Store& Register::holding(Mask qubits) {
    parts_->checkConsistent();
    parts_->engine.makeLocal(qubits);
    return *parts_->store;
}

Store& Register::splitOn(const std::vector<int>& qubits) {
    parts_->checkConsistent();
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

Real Register::drawUniform() const { return sharedIf(isDistributed(), generator::uniform()); }

std::uint64_t Register::drawKey() const { return sharedIf(isDistributed(), generator::key()); }

void Register::shuffle(std::span<Index> order) const {
    generator::shuffle(order);
    if (isDistributed()) ranks::broadcast(order.data(), order.size_bytes());
}

void Register::expose() {
    if (settings::get(Setting::execution) != static_cast<int>(Execution::deferred)) {
        const ranks::Advice advice(exposureAdvice);
        synchronise();
    }
    parts_->store->orderWithProgram();
    parts_->isExposed = true;
}

bool Register::isExposed() const { return parts_->isExposed; }

bool Register::hasViews() const { return parts_->numViews > 0; }

void Register::addView() {
    synchronise();
    parts_->numViews++;
}

void Register::removeView() {
    checkAlways(parts_->numViews > 0,
                "The register's storage is not in use. Release it once for each getQuregStorage.");
    if (!isDistributed()) parts_->numViews--;
}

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
