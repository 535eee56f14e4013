#include "circuit/builder.hpp"

#include <algorithm>
#include <cmath>

#include "circuit/builder_checks.hpp"
#include "circuit/channel.hpp"

namespace quest::circuit {

namespace {

/// The code begins with a jump to what starts a run.
constexpr std::uint32_t startPlaceholder = 0;

template <typename Number>
void checkNoRepeat(std::span<const Number> list, std::string_view noun) {
    constexpr std::size_t maxComparedInPairs = 16;
    const auto refuseRepeat = [&](Number repeated) {
        refuseAs(Fault::operand, "{0} {1} is given twice; make the instruction's {0}s differ", noun, repeated);
    };
    if (list.size() <= maxComparedInPairs) {
        for (auto entry = list.begin(); entry != list.end(); ++entry)
            if (std::find(list.begin(), entry, *entry) != entry) refuseRepeat(*entry);
        return;
    }
    std::vector<Number> sorted(list.begin(), list.end());
    std::ranges::sort(sorted);
    if (const auto repeat = std::ranges::adjacent_find(sorted); repeat != sorted.end()) refuseRepeat(*repeat);
}

Index checkedNumElements(std::size_t numIndexBits) {
    if (numIndexBits > std::size_t{2} * maxMatrixQubits)
        refuseAs(Fault::limit, "this takes 2^{} numbers, but the limit is 2^{}; use fewer qubits or bits", numIndexBits,
                 2 * maxMatrixQubits);
    return powerOfTwo(static_cast<int>(numIndexBits));
}

void checkIndices(const SnapshotRequest& request) {
    using enum SnapshotRequest::Kind;
    const std::size_t numQubits = request.qubits.size();
    if (request.hasIndices && request.kind != amplitudes && request.kind != probabilities)
        refuseAs(Fault::operand, "only a snapshot of amplitudes or probabilities takes indices; make them null");
    if (!request.hasIndices && request.kind != expectations)
        checkedNumElements(request.kind == densityMatrix ? 2 * numQubits : numQubits);
    for (const Index index : request.indices)
        if (index < 0 || (numQubits < wordBits && (index >> numQubits) != 0))
            refuseAs(Fault::operand, "there is no basis state {} of {} qubits; use an index from 0 to 2^{} - 1", index,
                     numQubits, numQubits);
}

void checkObservables(const SnapshotRequest& request) {
    if (request.kind != SnapshotRequest::Kind::expectations && !request.observables.empty())
        refuseAs(Fault::operand, "only a snapshot of expectations takes observables; make their number 0");
    for (std::size_t k = 0; k < request.observables.size(); k++) {
        const SparseSum& sum = *request.observables[k];
        for (const int qubit : sum.qubits)
            if (qubit >= std::ssize(request.qubits))
                refuseAs(Fault::operand,
                         "observable {} acts on its qubit {}, but the snapshot lists {} qubits; list one for each", k,
                         qubit, request.qubits.size());
        for (const Complex weight : sum.weights)
            if (std::abs(weight.imag()) > typedMatrixTolerance * std::max<Real>(std::abs(weight.real()), 1))
                refuseAs(Fault::number,
                         "observable {} has a coefficient with the imaginary part {}; make its coefficients real", k,
                         static_cast<double>(weight.imag()));
    }
}

}  // namespace

std::vector<Complex> copiedElements(const NativeComplex* elements, std::size_t numIndexBits) {
    const Index count = checkedNumElements(numIndexBits);
    if (elements == nullptr) refuseAs(Fault::operand, "the elements are a null pointer; give {} of them", count);
    std::vector<Complex> copy(elements, elements + count);
    checkFinite(copy);
    return copy;
}

Builder::Builder(int numQubits) {
    const int limit = program().limits.qubits;
    if (numQubits < 0 || numQubits > limit)
        refuseAs(numQubits < 0 ? Fault::operand : Fault::limit, "the number of qubits is {}; make it from 0 to {}",
                 numQubits, limit);
    code_.declareQubits(numQubits, noInstruction);
    code_.emit(Opcode::jump, noInstruction);
}

Program Builder::finish() const {
    if (!blocks_.empty())
        throw SourceError(blocks_.back().opening, "this block is never ended; call endCircuitBlock()", Fault::block);
    ProgramBuilder code = code_;
    code.emit(Opcode::halt, noInstruction);
    expressions_.link(code, startPlaceholder);
    code.setHasMeasurement(!addressOfBit_.empty());
    return std::move(code).finish(noInstruction);
}

Builder::Sizes Builder::sizes() const {
    // No call adds so much code that a position would then overflow.
    if (code_.here() > INT32_MAX) refuseAs(Fault::limit, "the circuit has more steps than the limit of {}", INT32_MAX);
    return {code_.sizes(), expressions_.sizes(), addressOfBit_.size(), numInstructions_};
}

void Builder::undoAndRethrow(const Sizes& before, bool isInstruction) {
    const Location location = isInstruction ? current() : noInstruction;
    code_.cutBackTo(before.code);
    expressions_.cutBackTo(before.expressions);
    addressOfBit_.resize(before.bits);
    numInstructions_ = before.instructions;
    try {
        throw;
    } catch (const CircuitError& error) {
        throw SourceError(location, error.what(), error.fault());
    } catch (const InputError& error) {
        // What has no code here is a handle that is not live.
        throw SourceError(location, error.what(), Fault::operand);
    }
}

void Builder::checkQubits(std::span<const int> qubits) const {
    const int count = program().numQubits;
    for (const int qubit : qubits)
        if (qubit < 0 || qubit >= count)
            refuseAs(Fault::operand, "there is no qubit {}; use one of the circuit's {}, numbered from 0", qubit,
                     count);
    checkNoRepeat(qubits, "qubit");
}

std::uint32_t Builder::addressOf(Index bit) const {
    if (bit < 0 || bit >= std::ssize(addressOfBit_))
        refuseAs(Fault::operand,
                 "there is no bit {}; use one of the circuit's {}, numbered from 0, or add more with addCircuitBits()",
                 bit, addressOfBit_.size());
    return addressOfBit_[bit];
}

Value Builder::referencesTo(std::span<const long long> bits) const {
    if (bits.empty()) refuseAs(Fault::operand, "the number of bits is 0; give at least one");
    Value references = Value::ofList({});
    references.elements.reserve(bits.size());
    for (const Index bit : bits) references.elements.push_back(Value::ofReference(addressOf(bit)));
    return references;
}

Index Builder::addBits(std::string name, Index count) {
    if (count < 0) refuseAs(Fault::operand, "the number of bits is {}; make it 0 or more", count);
    const Index first = std::ssize(addressOfBit_);
    const Cell cell = code_.allocate({Kind::bit, 0, {count}});
    code_.declareBits(std::move(name), cell, count);
    for (std::uint32_t k = 0; k < count; k++) addressOfBit_.push_back(cell.address + 1 + k);
    return first;
}

std::uint32_t Builder::declareInput(std::string name, const Type& type) {
    if (name.empty()) refuseAs(Fault::operand, "the parameter's name is empty; give it one");
    if (program().inputOfName.contains(name))
        refuseAs(Fault::operand, "the circuit already has a parameter named '{}'; choose another name", name);
    return code_.declareInput(std::move(name), type);
}

ExprId Builder::addParameter(std::string name) {
    return expressions_.addParameter(declareInput(std::move(name), {Kind::real}));
}

ExprId Builder::addParameters(std::string name, Index count) {
    if (count < 1) refuseAs(Fault::operand, "the array's size is {}; make it 1 or more", count);
    return expressions_.addParameters(code_, declareInput(std::move(name), {Kind::real, 0, {count}}));
}

void Builder::addChannel(std::shared_ptr<const Channel> channel, std::span<const int> qubits) {
    if (channel->width != std::ssize(qubits))
        refuseAs(Fault::operand, "the channel acts on {0} qubits, but the list has {1}; give {0}", channel->width,
                 qubits.size());
    checkQubits(qubits);
    code_.emitChannel(std::move(channel), qubits, current());
    numInstructions_++;
}

void Builder::addReadoutError(std::span<const long long> bits, const double* probabilities) {
    Value references = referencesTo(bits);
    checkNoRepeat(bits, "bit");
    const Index count = checkedNumElements(2 * bits.size());
    if (probabilities == nullptr)
        refuseAs(Fault::operand, "the probabilities are a null pointer; give {} of them", count);
    ReadoutError error{static_cast<int>(bits.size()), {probabilities, probabilities + count}};
    normaliseDistributions(error.probabilities, powerOfTwo(error.numBits));

    code_.emitConstant(std::move(references), current());
    code_.emit(Opcode::duplicate, current());
    code_.emit(Opcode::load, current());
    code_.emitReadoutError(std::make_shared<const ReadoutError>(std::move(error)), current());
    code_.emit(Opcode::store, current());
    numInstructions_++;
}

void Builder::addPreparation(std::span<const int> qubits, const NativeComplex* elements, bool isDensityMatrix) {
    if (qubits.empty()) refuseAs(Fault::operand, "the number of qubits is 0; give at least one");
    checkQubits(qubits);
    Preparation state{isDensityMatrix, copiedElements(elements, qubits.size() * (isDensityMatrix ? 2 : 1))};
    if (isDensityMatrix)
        normaliseDensityMatrix(state.elements, powerOfTwo(static_cast<int>(qubits.size())));
    else
        normaliseStateVector(state.elements);
    code_.emitPreparation(std::make_shared<const Preparation>(std::move(state)), qubits, current());
    numInstructions_++;
}

void Builder::addMeasurement(std::span<const int> qubits, std::span<const long long> bits) {
    checkQubits(qubits);
    checkNoRepeat(bits, "bit");
    for (std::size_t k = 0; k < qubits.size(); k++) {
        code_.emitConstant(Value::ofQubit(qubits[k]), current());
        code_.emit(Opcode::measure, current());
        code_.emitOnCell(Opcode::reference, current(), {addressOf(bits[k])});
        code_.emit(Opcode::storeReversed, current());
    }
    numInstructions_++;
}

void Builder::addReset(std::span<const int> qubits) {
    checkQubits(qubits);
    for (const int qubit : qubits) {
        code_.emitConstant(Value::ofQubit(qubit), current());
        code_.emit(Opcode::reset, current());
    }
    numInstructions_++;
}

Index Builder::addSnapshot(SnapshotRequest request) {
    checkQubits(request.qubits);
    checkIndices(request);
    checkObservables(request);
    code_.emitSnapshot(std::move(request), current());
    numInstructions_++;
    return std::ssize(program().snapshots) - 1;
}

}  // namespace quest::circuit
