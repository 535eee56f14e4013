#include "api/support/handles.hpp"

#include <tuple>

#include "api/support/raw_amplitudes.hpp"
#include "core/backend/backends.hpp"
#include "core/base/checks.hpp"
#include "core/state/environment.hpp"

namespace quest::api {

namespace {

HandleTable<Register>& liveRegisters() {
    return HandleTable<Register>::instance(
        "The Qureg was destroyed, or never created. Use one that createQureg or a like function returned.");
}

[[gnu::always_inline]] inline Register& holdRegister(const Qureg& qureg, SlotLock& lock) {
    Register& target = *liveRegisters().hold(static_cast<Index>(qureg.handle), lock);
    checkAlways(
        qureg.numQubits == target.numQubits() && qureg.numAmps == target.numAmps() &&
            qureg.isDensityMatrix == static_cast<int>(target.isDensityMatrix()),
        "The Qureg's fields were altered: numQubits is {}, isDensityMatrix {} and numAmps {}. Leave them as created.",
        qureg.numQubits, qureg.isDensityMatrix, qureg.numAmps);
    return target;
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
    qureg.handle = liveRegisters().add(std::move(owned), watchRawAccess);
    return qureg;
}

void destroy(const Qureg& qureg) {
    SlotLock lock;
    stopWatchingRawAccess(holdRegister(qureg, lock));
    std::shared_ptr<Register> owned = liveRegisters().destroy(static_cast<Index>(qureg.handle));
    // A forked child may not call the GPU's driver or MPI, even to free what it has inherited, so it leaks the
    // register.
    if (environment::isLostToFork(owned->spec()))
        std::ignore = std::make_unique<std::shared_ptr<Register>>(std::move(owned)).release();
}

void forEachRegister(const std::function<void(Register&)>& visit) {
    liveRegisters().forEach([&](Register& each) {
        if (!environment::isLostToFork(each.spec())) visit(each);
    });
}

void synchroniseAll() {
    forEachRegister([](Register& each) { each.synchronise(); });
}

void flushAll() {
    forEachRegister([](Register& each) { each.flushed(); });
}

Locked::Locked(const Qureg& qureg) {
    Register& target = holdRegister(qureg, lock_);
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
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the fault persists, and the next call reports it.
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
