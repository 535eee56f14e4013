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
#include "core/state/parts/store.hpp"
#include "core/state/splitting.hpp"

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

std::unique_ptr<Store> makeStore(const StoreSpec& spec, const std::optional<parts::Layout>& layout) {
    if (layout) return std::make_unique<parts::PartedStore>(spec, *layout, parts::hardwareFor(spec));
    return spec.device == Device::gpu ? gpu::makeStore(spec) : cpu::makeStore(spec);
}

std::unique_ptr<Store> makeModel(const RegisterSpec& spec) {
    if (spec.maxBytesPerGpu == 0 || spec.numLocalBits() <= parts::minWindowBits ||
        bytesPerRank(spec) <= static_cast<double>(spec.maxBytesPerGpu))
        return makeModelStore(shareOf(spec, 0));
    return std::make_unique<parts::PartedStore>(shareOf(spec, 0), splitting::modelledLayoutOf(spec));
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

struct Register::Inner {
    Inner(const RegisterSpec& spec, Modelled /*tag*/)
        : store(makeModel(spec)), shard(std::make_unique<Shard>(*store, nullptr)), engine(*shard) {}

    Inner(const RegisterSpec& spec, const std::optional<parts::Layout>& layout)
        : hostReservation(layout ? splitting::reserveOnHost(*layout) : nullptr),
          store(makeStore(shareOf(spec, ranks::own()), layout)),
          shard(spec.numRankBits > 0 ? std::make_unique<Shard>(*store, comm::makeLink(*store)) : nullptr),
          engine(shard ? Engine(*shard) : Engine(*store)) {
        if (spec.device != Device::gpu && !layout) return;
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

    void noteAddressIsKnown() {
        isAddressKnown = true;
        engine.doubtBasisState();
    }

    Store& flush(QubitOrder order) {
        checkConsistent();
        engine.flush(order);
        if (store->isInParts()) static_cast<parts::PartedStore&>(*store).start();
        numDirectGates = 0;
        return *store;
    }

    std::shared_ptr<void> hostReservation;
    std::unique_ptr<Store> store;
    std::unique_ptr<Shard> shard;
    Engine engine;
    Complex hostToken;
    std::unique_ptr<void, decltype(&gpu::release)> deviceToken{nullptr, gpu::release};
    std::optional<HostMemory> mirror;
    std::optional<ObservedAllocation> observedMirror;
    bool isFusing = false;
    bool isExposed = false;
    bool isAddressKnown = false;  ///< Whether the program could write to the amplitudes unseen.
    Index numViews = 0;
    Index roundOfLastChange = -1;
    Index maxDirectGates = store->isInParts() ? 0 : maxDirectGatesOn(store->spec());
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
        const bool isSplit = splitting::isNeeded(spec);
        const std::optional<parts::Layout> layout = isSplit ? splitting::layoutOf(spec) : std::nullopt;
        if (isSplit && !layout) splitting::refuse(spec);
        // Deciding not to split a GPU's state has already shown that it fits.
        const bool isChecked = isSplit || (spec.device == Device::gpu && spec.maxBytesPerGpu != 0);
        if (!isTiny && !isChecked && !hasRoomFor(spec)) refuseForSize(spec);
        try {
            inner_ = std::make_unique<Inner>(spec, layout);
        } catch (const std::bad_alloc&) {
            if (isSplit) splitting::refuse(spec);
            refuseForSize(spec);
        }
    });
}

Register::Register(const RegisterSpec& spec, Modelled tag) : spec_(spec), inner_(std::make_unique<Inner>(spec, tag)) {}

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
    if (inner_->numDirectGates < inner_->maxDirectGates && inner_->mayApplyDirectly()) {
        inner_->numDirectGates++;
        inner_->engine.applyNow(operation);
        return;
    }
    if (inner_->shard) ranks::noteSharedWork(fingerprintOf(operation));
    if (inner_->defers())
        inner_->engine.defer(std::move(operation));
    else
        inner_->engine.applyNow(operation);
}

void Register::applyOnRight(Operation operation) {
    applyToVector(transposed(shifted(std::move(operation), spec_.numQubits)));
}

void Register::fuse(const std::function<void()>& body) {
    if (inner_->defers()) {
        body();
        return;
    }
    inner_->isFusing = true;
    try {
        body();
    } catch (...) {
        inner_->isFusing = false;
        throw;
    }
    inner_->isFusing = false;
    ordered();
}

Store& Register::flushed() {
    if (inner_->engine.isSettled()) return inner_->flush(QubitOrder::any);
    const bool isOrderNeeded = inner_->mayApplyDirectly() || !inner_->defers();
    return inner_->flush(isOrderNeeded ? QubitOrder::restored : QubitOrder::any);
}

Store& Register::ordered() { return inner_->flush(QubitOrder::restored); }

void Register::synchronise() {
    if (!inner_->isInconsistent()) inner_->flush(isInParts() ? QubitOrder::any : QubitOrder::restored).wait();
}

void Register::willChange() {
    inner_->checkConsistent();
    marks_.modify(Device::gpu);
    if (inner_->shard) inner_->roundOfLastChange = ranks::round();
}

void Register::discard() {
    marks_.modify(Device::gpu);
    if (inner_->shard) inner_->roundOfLastChange = ranks::round();
    inner_->engine.forget();
    inner_->numDirectGates = 0;
}

Store& Register::overwritten() {
    discard();
    return *inner_->store;
}

void Register::expectBasisState(Index index) { inner_->engine.expectBasisState(index, !inner_->isAddressKnown); }

Store& Register::holding(Mask qubits) {
    inner_->checkConsistent();
    inner_->engine.makeLocal(qubits);
    return *inner_->store;
}

Store& Register::splitOn(const std::vector<int>& qubits) {
    inner_->checkConsistent();
    inner_->engine.splitOn(qubits);
    return *inner_->store;
}

void Register::permuteBy(const std::vector<Operation>& operations) {
    for (const Operation& operation : operations) inner_->engine.defer(operation);
}

void Register::flipRankBits(Mask bits) { inner_->shard->flip(bits); }

Index Register::firstIndex() const { return inner_->store->spec().firstIndex; }

bool Register::isInParts() const { return inner_->store->isInParts(); }

Traffic Register::traffic() const {
    if (isInParts()) return static_cast<parts::PartedStore&>(*inner_->store).traffic();
    return inner_->shard ? inner_->shard->traffic() : Traffic{};
}

void* Register::tokenBuffer(Device device) const {
    if (!isDistributed()) return nullptr;
    return device == Device::gpu ? inner_->deviceToken.get() : &inner_->hostToken;
}

const BitMap& Register::map() const { return inner_->engine.map(); }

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
    inner_->store->orderWithProgram();
    inner_->isExposed = true;
}

bool Register::isExposed() const { return inner_->isExposed; }

bool Register::hasViews() const { return inner_->numViews > 0; }

void Register::addView() {
    checkAlways(!isInParts(),
                "The register is split into parts, so its amplitudes have no one address to share. Copy them, or use "
                "a register that one GPU can hold.");
    synchronise();
    inner_->numViews++;
}

void Register::removeView() {
    checkAlways(inner_->numViews > 0,
                "The register's storage is not in use. Release it once for each getQuregStorage.");
    if (!isDistributed()) inner_->numViews--;
}

void* Register::hostData() const {
    inner_->noteAddressIsKnown();
    return inner_->mirror ? inner_->mirror->data() : inner_->store->data();
}

void* Register::deviceData() const {
    inner_->noteAddressIsKnown();
    return inner_->mirror ? inner_->store->data() : nullptr;
}

void Register::copyToHost(Index start, Index count) {
    const ranks::Advice advice(syncAdvice);
    if (isInParts()) ordered();
    synchronise();
    if (inner_->mirror)
        inner_->store->download(start, count,
                                static_cast<std::byte*>(hostData()) + start * bytesPerAmplitude(spec_.precision));
}

void Register::copyToDevice(Index start, Index count) {
    const ranks::Advice advice(syncAdvice);
    if (isInParts()) ordered();
    synchronise();
    if (inner_->mirror)
        inner_->store->upload(start, count,
                              static_cast<std::byte*>(hostData()) + start * bytesPerAmplitude(spec_.precision));
}

}  // namespace quest
