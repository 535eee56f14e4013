#include "register.hpp"

#include <optional>
#include <utility>

namespace quest::python {

namespace {

constexpr std::size_t statementsPerBatch = 4096;

/// Whether applyCircuit refuses the circuit before its first gate, and so leaves the register unchanged. It makes the
/// same dry run as isCircuitWorthGpu, which finds every fault that does not depend on a measurement's outcome.
bool isRefusedAtOnce(const Circuit& circuit, const Qureg& qureg) {
    if (getCircuitNumQubits(circuit) > qureg.numQubits) return true;
    try {
        isCircuitWorthGpu(circuit, OwnedOptions(createCircuitOptions()).get());
        return false;
    } catch (const Refusal&) {
        return true;
    }
}

}  // namespace

Register::~Register() {
    cleanUp([this] { destroyQureg(qureg_); });
}

bool Register::addGates(const std::vector<std::string>& statements, const std::string& definition) {
    checkWhole();
    std::string text;
    for (const std::string& statement : statements) text.append(statement).push_back('\n');
    const std::scoped_lock lock(editing_);
    if (!definition.empty()) batch_.definitions.insert(definition);
    batch_.statements += text;
    batch_.numStatements += statements.size();
    return batch_.numStatements >= statementsPerBatch || numPins_ > 0;
}

Register::Batch Register::takeBatch() {
    const std::scoped_lock lock(editing_);
    return std::exchange(batch_, {});
}

void Register::submit() {
    const std::scoped_lock lock(submitting_);
    const Batch batch = takeBatch();
    if (batch.numStatements == 0 || isPartWay_) return;
    // A view cannot refuse to be read, so the gates of one call are finished before a signal is handled.
    std::optional<Uninterrupted> toTheEnd;
    if (numPins_ > 0) toTheEnd.emplace();
    try {
        std::string text = "OPENQASM 3.0; qubit[" + std::to_string(qureg_.numQubits) + "] qr;\n";
        for (const std::string& definition : batch.definitions) text.append(definition).push_back('\n');
        text += batch.statements;
        applyCircuit(qureg_, OwnedCircuit(createCircuitFromBuffer(text.data(), text.size(), "<gates>")).get());
    } catch (...) {
        isPartWay_ = true;
        throw;
    }
}

void Register::checkWhole() const {
    if (isPartWay_)
        throw Refusal(
            "A call that was interrupted, or that failed, left this register part way. Call reset, set_state or "
            "randomize first.");
}

Qureg Register::get() {
    submit();
    checkWhole();
    return qureg_;
}

void Register::apply(const OwnedCircuit& circuit) {
    change([&](Qureg qureg) {
        try {
            applyCircuit(qureg, circuit.get());
        } catch (const Refusal&) {
            if (!isRefusedAtOnce(circuit.get(), qureg)) isPartWay_ = true;
            throw;
        }
    });
}

void Register::synchronize() {
    submit();
    // Syncing an empty range only applies the queued gates. It needs no other rank unless the register is distributed.
    if (!isPartWay_) syncSubQuregToGpu(qureg_, 0, 0);
}

bool Register::isSinglePrecision() const {
    // getQuregStorage would pin a distributed register for good. Its message buffer is null in single precision.
    if (qureg_.isDistributed != 0) return qureg_.cpuCommBuffer == nullptr;
    const int numRealBits = getQuregStorage(qureg_).numRealBits;
    releaseQuregStorage(qureg_);
    return numRealBits == 32;
}

QuregStorage Register::pin() {
    const QuregStorage storage = getQuregStorage(get());
    numPins_++;
    return storage;
}

void Register::unpin() {
    // Views die at different times on different ranks, which must all go on submitting gates alike.
    if (qureg_.isDistributed == 0) numPins_--;
    releaseQuregStorage(qureg_);
}

}  // namespace quest::python
