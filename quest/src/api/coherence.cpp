#include "quest/include/coherence.h"

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_operators.hpp"
#include "api/support/check_registers.hpp"
#include "api/support/handles.hpp"
#include "api/support/pauli_sums.hpp"
#include "core/runtime/events.hpp"
#include "core/state/expectations.hpp"
#include "core/state/probabilities.hpp"

using namespace quest;
using namespace quest::api;

namespace {

const void* copyOn(const Register& target, Device side) {
    return side == Device::gpu && target.deviceData() != nullptr ? target.deviceData() : target.hostData();
}

void mark(const Qureg& qureg, Device side) {
    const Locked target(qureg);
    target->marks().modify(side);
    events::marked(copyOn(*target, side), side);
}

void syncIfNeeded(const Qureg& qureg, Device from, Device to) {
    const Locked target(qureg);
    if (!target->marks().isNewer(from)) return;
    ((*target).*(to == Device::gpu ? &Register::copyToDevice : &Register::copyToHost))(0, qureg.numAmpsPerNode);
    target->marks().clear();
    events::synced(copyOn(*target, to), to);
}

struct Pending {
    std::unique_ptr<PendingSum> sum;
    Real epsilon = 0;
};

HandleTable<Pending>& livePending() {
    return HandleTable<Pending>::instance(
        "The PendingReal was collected already, or never started. Collect each once.");
}

PendingReal publishSum(std::unique_ptr<PendingSum> sum, const Register& source) {
    return {livePending().create(Pending{std::move(sum), epsilonFor(source)})};
}

PendingReal startProbability(const Qureg& qureg, const int* qubits, const int* outcomes, int count) {
    const Locked source(qureg);
    return publishSum(state::startProbabilityOf(*source, checkOutcomes(*source, qubits, outcomes, count)), *source);
}

}  // namespace

void markQuregModifiedOnCpu(Qureg qureg) {
    call(__func__, [&] { mark(qureg, Device::cpu); });
}

void markQuregModifiedOnGpu(Qureg qureg) {
    call(__func__, [&] { mark(qureg, Device::gpu); });
}

bool isQuregSyncToGpuNeeded(Qureg qureg) {
    return call(__func__, [&] { return Locked(qureg)->marks().isNewer(Device::cpu); });
}

bool isQuregSyncFromGpuNeeded(Qureg qureg) {
    return call(__func__, [&] { return Locked(qureg)->marks().isNewer(Device::gpu); });
}

void syncQuregToGpuIfNeeded(Qureg qureg) {
    call(__func__, [&] { syncIfNeeded(qureg, Device::cpu, Device::gpu); });
}

void syncQuregFromGpuIfNeeded(Qureg qureg) {
    call(__func__, [&] { syncIfNeeded(qureg, Device::gpu, Device::cpu); });
}

PendingReal startCalcTotalProb(Qureg qureg) {
    return call(__func__, [&] {
        const Locked source(qureg);
        return publishSum(state::startProbabilityOf(*source), *source);
    });
}

PendingReal startCalcProbOfQubitOutcome(Qureg qureg, int qubit, int outcome) {
    return call(__func__, [&] { return startProbability(qureg, &qubit, &outcome, 1); });
}

PendingReal startCalcProbOfMultiQubitOutcome(Qureg qureg, const int* qubits, const int* outcomes, int numQubits) {
    return call(__func__, [&] { return startProbability(qureg, qubits, outcomes, numQubits); });
}

PendingReal startCalcExpecPauliStr(Qureg qureg, PauliStr str) {
    return call(__func__, [&] {
        const Locked source(qureg);
        const PauliTerm term{masksOf(str)};
        checkSupport(qureg.numQubits, term.string);
        return publishSum(state::startExpectationOfPauliSum(*source, {&term, 1}), *source);
    });
}

PendingReal startCalcExpecPauliStrSum(Qureg qureg, PauliStrSum sum) {
    return call(__func__, [&] {
        const Locked source(qureg);
        const std::vector<PauliTerm> terms = termsOf(sum, qureg.numQubits);
        checkHermitian(sum);
        return publishSum(state::startExpectationOfPauliSum(*source, terms), *source);
    });
}

bool isPendingRealReady(PendingReal pending) {
    return call(__func__, [&] {
        SlotLock lock;
        return livePending().hold(pending.handle, lock)->sum->isReady();
    });
}

qreal collectPendingReal(PendingReal pending) {
    return call(__func__, [&] {
        const std::shared_ptr<Pending> taken = livePending().destroy(pending.handle);
        return realPartOf(taken->sum->collect(), taken->epsilon, "expectation value");
    });
}
