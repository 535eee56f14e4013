#include "register.hpp"

#include "quest/include/gradients.h"

namespace quest::python {

namespace {

/// Whether the library refuses the circuit before its first gate, and so leaves the register unchanged. It makes the
/// same dry run as isCircuitWorthGpu, which finds every fault that does not depend on a measurement's outcome.
bool isRefusedAtOnce(const Circuit& circuit, const CircuitOptions& options, const Qureg& qureg) {
    if (getCircuitNumQubits(circuit) > qureg.numQubits) return true;
    try {
        isCircuitWorthGpu(circuit, options);
        return false;
    } catch (const Refusal&) {
        return true;
    }
}

}  // namespace

Register::~Register() {
    cleanUp([this] { destroyQureg(qureg_); });
}

const Qureg& Register::get() const {
    if (isPartWay_)
        throw Refusal(
            "A call that was interrupted, or that failed, left this register part way. Call reset, set_state or "
            "randomize first.");
    return qureg_;
}

void Register::apply(const OwnedCircuit& circuit, const OwnedOptions& options) {
    change([&](Qureg qureg) {
        try {
            applyCircuitWithOptions(qureg, circuit.get(), options.get());
        } catch (const Refusal& refusal) {
            // A state vector refuses a circuit that needs a density matrix before it starts.
            if (refusal.code != CIRCUIT_FAULT_METHOD && !isRefusedAtOnce(circuit.get(), options.get(), qureg))
                isPartWay_ = true;
            throw;
        }
    });
}

void Register::applyGates(const OwnedCircuit& circuit) {
    // Without a seed, one would be drawn, and a gate would change the outcomes of later measurements.
    const OwnedOptions options(createCircuitOptions());
    setCircuitSeed(options.get(), 0);
    changeByGates([&](const Qureg& /*qureg*/) { apply(circuit, options); });
}

void Register::synchronize() {
    // Syncing an empty range only applies the queued gates. It needs no other rank unless the register is distributed.
    if (!isPartWay_) syncSubQuregToGpu(qureg_, 0, 0);
}

bool Register::isSinglePrecision() const { return getQuregNumRealBits(qureg_) == 32; }

QuregStorage Register::pin() {
    const QuregStorage storage = getQuregStorage(get());
    numPins_++;
    return storage;
}

void Register::unpin() {
    numPins_--;
    releaseQuregStorage(qureg_);
}

}  // namespace quest::python
