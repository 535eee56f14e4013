#include "circuit/step_table.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_set>

#include "circuit/native_gates.hpp"
#include "core/operations/gate_table.hpp"
#include "core/operations/paulis.hpp"

namespace quest::circuit {

namespace {

/// The shape of one or more matrices on the same qubits.
class ShapeFinder {
public:
    void add(const Matrix& matrix) {
        const Index size = numRowsOf(matrix);
        Mask usedColumns = 0;
        for (Index row = 0; row < size; row++) {
            int numInRow = 0;
            for (Index column = 0; column < size; column++) {
                const Complex element = matrix[(row * size) + column];
                if (isRoundedZero(element)) continue;
                flipped_ |= row ^ column;
                const Mask used = bit(static_cast<int>(column % wordBits));
                permutes_ &= ++numInRow == 1 && (usedColumns & used) == 0;
                usedColumns |= used;
                for (Index flip = 1; flip < size; flip *= 2)
                    if (!isRoundedZero(element - matrix[((row ^ flip) * size) + (column ^ flip)])) changedByX_ |= flip;
            }
        }
    }

    void appendTo(StepShape& shape, int width) const {
        for (int k = 0; k < width; k++) shape.axes += !hasBit(flipped_, k) ? 'Z' : hasBit(changedByX_, k) ? '*' : 'X';
        shape.permutes = permutes_;
    }

private:
    Mask flipped_ = 0;
    Mask changedByX_ = 0;
    bool permutes_ = true;
};

StepShape findShape(const Event& gate) {
    if (gate.kind == Event::Kind::preparation) return {std::string(gate.qubits.size(), '*'), false};
    const int numTargets = numTargetsOf(gate);
    StepShape shape{std::string(gate.qubits.size() - numTargets, 'Z')};
    if (numTargets <= maxOperationTargets) {
        ShapeFinder finder;
        finder.add(targetMatrixOf(gate));
        finder.appendTo(shape, numTargets);
        return shape;
    }
    const NativeGate& native = *gate.native;
    for (int k = 0; k < numTargets; k++) {
        const int code = isPauliRotation(gate) ? paulis::codeOf(native.paulis[k]) : paulis::codeOf('Y');
        const bool isDiagonal = native.kind == NativeGate::Kind::diagonal || k >= native.numTargets || code == 0 ||
                                code == paulis::codeOf('Z');
        shape.axes += isDiagonal ? 'Z' : code == paulis::codeOf('X') ? 'X' : '*';
        shape.permutes &= isDiagonal;
    }
    return shape;
}

/// The Pauli error of which a Kraus operator is a multiple, if there is one.
std::optional<Channel::PauliError> pauliErrorOf(const Matrix& kraus, int width) {
    const Index size = powerOfTwo(width);
    Index x = 0;
    while (x < size && isRoundedZero(kraus[x * size])) x++;
    if (x == size) return std::nullopt;
    const Complex factor = kraus[x * size];
    Index z = 0;
    for (Index column = 1; column < size; column *= 2)
        if (!isRoundedZero(kraus[((column ^ x) * size) + column] - factor)) z |= column;
    for (Index row = 0; row < size; row++)
        for (Index column = 0; column < size; column++) {
            const Complex expected = row != (column ^ x) ? 0 : hasOddParity(column & z) ? -factor : factor;
            if (!isRoundedZero(kraus[(row * size) + column] - expected)) return std::nullopt;
        }
    Channel::PauliError error{{}, std::norm(factor)};
    for (const int operand : BitsOf(x | z))
        error.factors.push_back({operand, paulis::codeAt({static_cast<Mask>(x), static_cast<Mask>(z)}, operand)});
    return error;
}

ChannelShape findShape(const Channel& channel) {
    ChannelShape shape;
    if (channel.kind != Channel::Kind::kraus) {
        shape.errors = channel.errors;
        for (const bool mayFlip : channel.mayFlip) shape.axes += mayFlip ? 'X' : 'Z';
        for (const Channel::PauliError& error : channel.errors)
            for (const auto [operand, code] : error.factors)
                if (code != paulis::codeOf('X') && channel.mayFlip[operand]) shape.axes[operand] = '*';
        return shape;
    }
    if (channel.width > maxOperationTargets) return {{std::string(channel.width, '*'), false}, false};
    ShapeFinder finder;
    for (const Channel::Branch& branch : channel.branches) {
        finder.add(branch.kraus);
        std::optional<Channel::PauliError> error = pauliErrorOf(branch.kraus, channel.width);
        shape.isPauli &= error.has_value();
        if (error && !error->factors.empty()) shape.errors.push_back(std::move(*error));
    }
    finder.appendTo(shape, channel.width);
    return shape;
}

std::uint64_t hashOf(const Event& gate) {
    Fingerprint print;
    print.add(gate.gate, gate.qubits.size(), gate.negativeControls);
    for (const double parameter : gate.parameters) print.add(std::bit_cast<std::uint64_t>(parameter));
    for (const Complex element : gate.matrix) print.add(element);
    return print.value();
}

bool isSameGate(const Event& first, const Event& second) {
    return first.kind == second.kind && first.gate == second.gate && first.qubits.size() == second.qubits.size() &&
           first.numControls == second.numControls && first.negativeControls == second.negativeControls &&
           first.parameters == second.parameters && first.native == second.native &&
           first.preparation == second.preparation && first.matrix == second.matrix &&
           std::ranges::equal(first.exponents, second.exponents, {}, &Exponent::value, &Exponent::value);
}

}  // namespace

Matrix targetMatrixOf(const Event& gate) {
    static constexpr std::array<int, maxOperationTargets> lowest{0, 1, 2, 3};
    const int numTargets = numTargetsOf(gate);
    Event bare = gate;
    bare.qubits.assign(lowest.begin(), lowest.begin() + numTargets);
    bare.numControls = 0;
    return matrixOf(lower(bare, lowest), numTargets);
}

StepTable::StepTable(FlatCircuit& circuit) : ownChannels_(std::exchange(circuit.ownChannels, {})) {
    for (Event& gate : std::exchange(circuit.gates, {}))
        shapes_.push_back(findShape(gates_.emplace_back(std::move(gate))));
    for (std::size_t k = 0; k < ownChannels_.size(); k++) positionOfOwn_[ownChannels_[k].get()] = k;
}

int StepTable::add(const Event& gate) {
    constexpr std::size_t numSlots = 1 << 12;
    recentGates_.resize(numSlots, -1);
    int& position = recentGates_[hashOf(gate) % numSlots];
    if (position >= 0 && isSameGate(gates_[position], gate)) return position;
    shapes_.push_back(findShape(gate));
    gates_.push_back(gate);
    return position = static_cast<int>(gates_.size()) - 1;
}

int StepTable::addBuiltin(std::string_view name) {
    Event gate{.kind = Event::Kind::gate, .gate = findBuiltinGate(name)};
    gate.qubits.resize(builtinGates()[gate.gate].numQubits());
    std::iota(gate.qubits.begin(), gate.qubits.end(), 0);
    return add(gate);
}

int StepTable::addMatrix(Matrix matrix) {
    Event gate{.kind = Event::Kind::gate, .qubits = std::vector<int>(lowestBit(numRowsOf(matrix)))};
    std::iota(gate.qubits.begin(), gate.qubits.end(), 0);
    std::ranges::replace_if(matrix, isRoundedZero, Complex{});
    gate.matrix = std::move(matrix);
    return add(gate);
}

const Channel* StepTable::addPauliChannel(int width, std::span<const Channel::PauliError> errors) {
    std::string letters(width * errors.size(), 'I');
    std::vector<double> probabilities;
    for (const Channel::PauliError& error : errors) {
        for (const auto [operand, code] : error.factors)
            letters[(width * probabilities.size()) + operand] = std::string_view("IXYZ")[code];
        probabilities.push_back(static_cast<double>(error.probability));
    }
    ownChannels_.push_back(
        std::make_shared<const Channel>(Channel::ofPauliProbabilities(width, letters, probabilities)));
    positionOfOwn_[ownChannels_.back().get()] = ownChannels_.size() - 1;
    return ownChannels_.back().get();
}

const ChannelShape& StepTable::shapeOf(const Channel& channel) {
    const auto [found, isNew] = channelShapes_.try_emplace(&channel);
    if (isNew) found->second = findShape(channel);
    return found->second;
}

const StepShape& StepTable::shapeOf(const FlatStep& step) {
    if (step.kind == FlatStep::Kind::gate) return shapes_[step.gate];
    return shapeOf(*step.channel);
}

const Matrix& StepTable::targetMatrix(int position) {
    matrices_.resize(gates_.size());
    if (matrices_[position].empty() && numTargetsOf(gates_[position]) <= maxOperationTargets)
        matrices_[position] = targetMatrixOf(gates_[position]);
    return matrices_[position];
}

bool StepTable::hasTargetsOf(int position, int builtin) const {
    const Event& gate = gates_[position];
    return gate.kind == Event::Kind::gate && gate.matrix.empty() && gate.native == nullptr && gate.exponents.empty() &&
           builtinGates()[gate.gate].make == builtinGates()[builtin].make;
}

bool StepTable::isPlainSwap(const FlatStep& step) const {
    static const int swap = findBuiltinGate("swap");
    return step.kind == FlatStep::Kind::gate && step.condition < 0 && step.qubits.size() == 2 &&
           hasTargetsOf(step.gate, swap);
}

void StepTable::copyInto(FlatCircuit& circuit) {
    copiedTo_.resize(gates_.size(), -1);
    std::vector<int> copied;
    std::unordered_set<const Channel*> shared;
    for (FlatStep& step : circuit.steps)
        if (step.kind == FlatStep::Kind::gate) {
            if (copiedTo_[step.gate] < 0) {
                copiedTo_[step.gate] = static_cast<int>(copied.size());
                copied.push_back(step.gate);
            }
            step.gate = copiedTo_[step.gate];
        } else if (const auto own = positionOfOwn_.find(step.channel);
                   own != positionOfOwn_.end() && shared.insert(step.channel).second) {
            circuit.ownChannels.push_back(ownChannels_[own->second]);
        }
    circuit.gates.reserve(copied.size());
    for (const int position : copied) {
        circuit.gates.push_back(gates_[position]);
        copiedTo_[position] = -1;
    }
}

void StepTable::moveInto(FlatCircuit& circuit) && {
    circuit.gates.assign(std::move_iterator(gates_.begin()), std::move_iterator(gates_.end()));
    circuit.ownChannels = std::move(ownChannels_);
}

}  // namespace quest::circuit
