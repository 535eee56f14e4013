#include "circuit/narrowing/basis_states.hpp"

#include <algorithm>

#include "circuit/narrowing/rewriting.hpp"
#include "core/operations/paulis.hpp"

namespace quest::circuit {

namespace {

using StepKind = FlatStep::Kind;

/// The gate that acts on the other operands where a diagonal operand has this value, unless that is the identity.
std::optional<Event> gateWhere(const Event& gate, const Matrix& matrix, int operand, bool value) {
    const int numControls = static_cast<int>(gate.qubits.size()) - numTargetsOf(gate);
    Event rest = gate;
    rest.qubits.pop_back();
    if (operand < numControls) {
        const bool isModifier = operand < gate.numControls;
        if (value == (isModifier && hasBit(gate.negativeControls, operand))) return std::nullopt;
        if (!isModifier) return rest;
        rest.numControls--;
        rest.negativeControls =
            (gate.negativeControls & lowBits(operand)) | ((gate.negativeControls >> (operand + 1)) << operand);
        return rest;
    }
    const Index size = numRowsOf(matrix);
    rest.native = nullptr;
    rest.exponents.clear();
    rest.matrix.clear();
    for (Index k = 0; k < size * size; k++)
        if (hasBit(k / size, operand - numControls) == value && hasBit(k % size, operand - numControls) == value)
            rest.matrix.push_back(matrix[k]);
    if (distance(rest.matrix, identityMatrix(size / 2)) < roundedZero) return std::nullopt;
    return rest;
}

/// The one basis state to which a matrix takes another, or -1.
int imageOf(const Matrix& matrix, Index column) {
    const Index size = numRowsOf(matrix);
    int image = -1;
    for (int row = 0; row < size; row++) {
        if (isRoundedZero(matrix[(row * size) + column])) continue;
        if (image >= 0) return -1;
        image = row;
    }
    return image;
}

/// The errors of a Pauli channel that flip the same ones of those operands that are bits.
struct ErrorClass {
    std::vector<int> flipped;
    Real probability = 0;
    const Channel* onWires = nullptr;  ///< What these errors do to the other operands, or null.
};

/// `isBit` has a flag for each operand. The first class flips none.
std::vector<ErrorClass> classesOf(const ChannelShape& shape, const std::vector<bool>& isBit, StepTable& table) {
    std::vector<int> wireOfOperand;
    wireOfOperand.reserve(isBit.size());
    int numWires = 0;
    for (const bool flag : isBit) wireOfOperand.push_back(flag ? -1 : numWires++);

    struct Members {
        Real probability = 0;
        std::map<std::vector<std::pair<int, int>>, Real> errors{};
    };
    std::map<std::vector<int>, Members> members;
    Real& ofNoFlip = members[{}].probability = 1;
    for (const Channel::PauliError& error : shape.errors) {
        std::vector<int> flipped;
        std::vector<std::pair<int, int>> factors;
        for (const auto [operand, code] : error.factors)
            if (!isBit[operand])
                factors.emplace_back(wireOfOperand[operand], code);
            else if (code != paulis::codeOf('Z'))
                flipped.push_back(operand);
        ofNoFlip -= error.probability;
        members[flipped].probability += error.probability;
        if (!factors.empty()) members[flipped].errors[factors] += error.probability;
    }

    std::vector<ErrorClass> classes;
    for (const auto& [flipped, own] : members) {
        Real total = 0;
        for (const auto& [factors, probability] : own.errors) total += probability;
        std::vector<Channel::PauliError> errors;
        for (const auto& [factors, probability] : own.errors) {
            errors.push_back({{}, probability / std::max(total, own.probability)});
            for (const auto& [wire, code] : factors) errors.back().factors.push_back({wire, code});
        }
        classes.push_back(
            {flipped, own.probability, errors.empty() ? nullptr : table.addPauliChannel(numWires, errors)});
    }
    return classes;
}

class BitHolder {
public:
    BitHolder(const FlatCircuit& circuit, StepTable& table)
        : circuit_(circuit), table_(table), writer_(table), basis_(circuit.numQubits), qubits_(circuit.numQubits) {}

    FlatCircuit run(const std::vector<bool>& mayMeasure) && {
        std::size_t numOperands = 0;
        for (const FlatStep& step : circuit_.steps) {
            if (!copier_.copyIfClassical(step)) take(step, copier_.conditionOf(step.condition));
            for (const int qubit : step.qubits)
                if (!mayMeasure.empty() && mayMeasure[numOperands++]) measure(qubit);
        }
        std::vector<Literal> samples;
        samples.reserve(qubits_.size());
        for (int qubit = 0; qubit < circuit_.numQubits; qubit++) samples.push_back(measure(qubit));
        return std::move(copier_).finish(samples);
    }

private:
    /// The state of a qubit that is not a bit.
    struct Qubit {
        int wire = -1;
        Literal unmixed = never;  ///< Its last value as a bit.
        Matrix mixing{};          ///< The gates on it alone since then, until it has a wire.
    };

    /// The writer draws the measurement only if something comes to need it.
    Literal measure(int qubit) {
        if (!basis_.isKnown(qubit)) {
            basis_.set(qubit, writer_.measure(wireOf(qubit), always));
            qubits_[qubit] = {};
        }
        return basis_.valueOf(qubit);
    }

    void release(int qubit) {
        if (basis_.isKnown(qubit)) qubits_[qubit].unmixed = basis_.valueOf(qubit);
        basis_.forget(qubit);
    }

    void flip(int qubit, Literal condition) { basis_.set(qubit, logic_.differ(basis_.valueOf(qubit), condition)); }

    int wireOf(int qubit) {
        auto& [wire, unmixed, mixing] = qubits_[qubit];
        if (wire >= 0) return wire;
        release(qubit);
        wire = writer_.addQubit();
        writer_.flip(wire, unmixed);
        if (!mixing.empty()) writer_.addGate(table_.addMatrix(std::exchange(mixing, {})), {&wire, 1}, always);
        return wire;
    }

    /// The gates may come to undo each other's mixing, as in a Toffoli that is written with H and T.
    void mix(int qubit, const Matrix& matrix) {
        release(qubit);
        Matrix& mixing = qubits_[qubit].mixing;
        mixing = mixing.empty() ? matrix : product(matrix, mixing);
        const int image = imageOf(mixing, 0);
        if (image < 0) return;
        mixing.clear();
        basis_.set(qubit, logic_.differ(qubits_[qubit].unmixed, image == 1 ? always : never));
    }

    /// The result lasts until the next call.
    std::span<const int> wiresFor(std::span<const int> qubits) {
        wires_.clear();
        for (const int qubit : qubits) wires_.push_back(wireOf(qubit));
        return wires_;
    }

    void take(const FlatStep& step, Literal condition) {
        if (table_.isPlainSwap(step)) {
            basis_.exchange(step.qubits[0], step.qubits[1]);
            return std::swap(qubits_[step.qubits[0]], qubits_[step.qubits[1]]);
        }
        if (step.kind == StepKind::gate) return applyGate(step.gate, step.qubits, condition);
        Literal decision = never;
        if (step.kind == StepKind::channel)
            applyChannel(*step.channel, step.qubits, condition);
        else
            decision = collapse(step.qubits[0], step.kind == StepKind::reset, condition);
        copier_.decide(decision);
    }

    Literal collapse(int qubit, bool resets, Literal condition) {
        if (condition != always && !basis_.isKnown(qubit)) {
            if (!resets) return writer_.measure(wireOf(qubit), condition);
            writer_.reset(wireOf(qubit), condition);
            return never;  // Nothing reads a reset that has a condition.
        }
        const Literal outcome = logic_.both(condition, measure(qubit));
        if (resets) flip(qubit, outcome);
        return outcome;
    }

    void applyGate(int gate, std::span<const int> qubits, Literal condition) {
        if (condition == never || qubits.empty()) return;
        const Event& event = table_.gate(gate);
        if (event.kind == Event::Kind::gate) {
            const StepShape& shape = table_.shapeOfGate(gate);
            const int numTargets = numTargetsOf(event);
            const bool isNarrow = numTargets <= maxOperationTargets;
            if (basis_.areKnown(qubits) && shape.axes.find_first_not_of('Z') == std::string::npos) return;
            if (basis_.areKnown(qubits) && isNarrow && applyToBits(gate, qubits, condition)) return;
            if (qubits.size() == 1 && numTargets == 1 && condition == always && qubits_[qubits[0]].wire < 0)
                return mix(qubits[0], table_.targetMatrix(gate));
            for (int k = 0; k < std::ssize(qubits) - (isNarrow ? 0 : numTargets); k++)
                if (basis_.isKnown(qubits[k]) && shape.axes[k] == 'Z') return splitOn(k, gate, qubits, condition);
        }
        writer_.addGate(gate, wiresFor(qubits), condition);
    }

    /// Returns false, and does nothing, if the gate could mix its targets.
    bool applyToBits(int gate, std::span<const int> qubits, Literal condition) {
        const Event& event = table_.gate(gate);
        const std::span targets = qubits.last(numTargetsOf(event));
        const Matrix& matrix = table_.targetMatrix(gate);
        const Index size = numRowsOf(matrix);

        // The bits that each basis state flips. States that the constant targets rule out copy one that they allow.
        Controls fixed;
        for (int k = 0; k < std::ssize(targets); k++)
            if (const Literal value = basis_.valueOf(targets[k]); isConstant(value))
                fixed = {fixed.mask | bit(k), fixed.values | (value == always ? bit(k) : 0)};
        std::array<Index, 1 << maxOperationTargets> flips{};
        for (Index state = 0; state < size; state++) {
            const auto allowed = static_cast<Index>((state & ~fixed.mask) | fixed.values);
            const int image = imageOf(matrix, allowed);
            if (image < 0) return false;
            flips.at(state) = image ^ allowed;
        }

        for (int k = 0; k < std::ssize(qubits) - std::ssize(targets); k++) {
            const bool isNegative = k < event.numControls && hasBit(event.negativeControls, k);
            const Literal control = basis_.valueOf(qubits[k]);
            condition = logic_.both(condition, isNegative ? negated(control) : control);
        }
        // The Moebius transform writes the flips as a sum, modulo 2, of products of targets.
        for (Index target = 1; target < size; target *= 2)
            for (Index state = 0; state < size; state++)
                if ((state & target) != 0) flips.at(state) ^= flips.at(state ^ target);
        std::array<Literal, maxOperationTargets> changes{};
        for (Index factors = 0; factors < size; factors++) {
            if (flips.at(factors) == 0) continue;
            Literal term = always;
            for (const int k : BitsOf(factors)) term = logic_.both(term, basis_.valueOf(targets[k]));
            for (const int k : BitsOf(flips.at(factors))) changes.at(k) = logic_.differ(changes.at(k), term);
        }
        for (int k = 0; k < std::ssize(targets); k++) flip(targets[k], logic_.both(condition, changes.at(k)));
        return true;
    }

    void splitOn(int operand, int gate, std::span<const int> qubits, Literal condition) {
        const Literal bit = basis_.valueOf(qubits[operand]);
        std::vector<int> others(qubits.begin(), qubits.end());
        others.erase(others.begin() + operand);
        for (const bool value : {false, true}) {
            const Literal matches = value ? bit : negated(bit);
            if (matches == never) continue;
            const auto [found, isNew] = gatesWhere_.try_emplace({gate, (2 * operand) + (value ? 1 : 0)}, -1);
            if (isNew)
                if (const std::optional<Event> rest =
                        gateWhere(table_.gate(gate), table_.targetMatrix(gate), operand, value))
                    found->second = table_.add(*rest);
            if (found->second >= 0) applyGate(found->second, others, logic_.both(condition, matches));
        }
    }

    void applyChannel(const Channel& channel, std::span<const int> qubits, Literal condition) {
        const ChannelShape& shape = table_.shapeOf(channel);
        if (condition == never || basis_.ignores(channel, qubits)) return;
        if (shape.isPauli && std::ranges::any_of(qubits, [this](int qubit) { return basis_.isKnown(qubit); }))
            return applyPauliChannel(channel, qubits, condition);
        if (channel.width > 1 || !shape.permutes || !basis_.isKnown(qubits[0]))
            return writer_.addChannel(channel, wiresFor(qubits), condition);
        double rises = 0;
        double falls = 0;
        for (const Channel::Branch& branch : channel.branches) {
            rises += static_cast<double>(std::norm(branch.kraus[2]));
            falls += static_cast<double>(std::norm(branch.kraus[1]));
        }
        const Literal value = basis_.valueOf(qubits[0]);
        const Literal hasRisen = writer_.chance(rises, logic_.both(condition, negated(value)));
        flip(qubits[0], logic_.either(hasRisen, writer_.chance(falls, logic_.both(condition, value))));
    }

    /// One chance says whether any bit flips, and only then do further chances say which.
    void applyPauliChannel(const Channel& channel, std::span<const int> qubits, Literal condition) {
        std::vector<bool> areOperandsBits;
        std::vector<int> wires;
        for (const int qubit : qubits) {
            areOperandsBits.push_back(basis_.isKnown(qubit));
            if (!basis_.isKnown(qubit)) wires.push_back(wireOf(qubit));
        }
        std::vector<ErrorClass>& classes = classesOfChannel_[{&channel, areOperandsBits}];
        if (classes.empty()) classes = classesOf(table_.shapeOf(channel), areOperandsBits, table_);
        std::vector<Real> fromHereOn(classes.size() + 1);
        for (std::size_t k = classes.size(); k-- > 0;) fromHereOn[k] = fromHereOn[k + 1] + classes[k].probability;
        for (std::size_t k = 0; k < classes.size() && condition != never; k++) {
            const Literal goesOn = writer_.chance(static_cast<double>(fromHereOn[k + 1] / fromHereOn[k]), condition);
            const Literal stops = logic_.differ(std::exchange(condition, goesOn), goesOn);
            for (const int operand : classes[k].flipped) flip(qubits[operand], stops);
            if (classes[k].onWires != nullptr) writer_.addChannel(*classes[k].onWires, wires, stops);
        }
    }

    const FlatCircuit& circuit_;
    StepTable& table_;
    FlatWriter writer_;
    BitLogic& logic_ = writer_.logic();
    ClassicalCopier copier_{circuit_, writer_};
    BasisTracker basis_;
    std::vector<Qubit> qubits_;
    std::vector<int> wires_;
    std::map<std::pair<int, int>, int> gatesWhere_;
    std::map<std::pair<const Channel*, std::vector<bool>>, std::vector<ErrorClass>> classesOfChannel_;
};

}  // namespace

FlatCircuit holdBasisStatesAsBits(const FlatCircuit& circuit, StepTable& table, const std::vector<bool>& mayMeasure) {
    return BitHolder(circuit, table).run(mayMeasure);
}

}  // namespace quest::circuit
