#include "circuit/flat_writer.hpp"

#include <algorithm>

namespace quest::circuit {

namespace {

using FormulaKind = BitLogic::Formula::Kind;
using StepKind = FlatStep::Kind;

}  // namespace

int FlatWriter::addQubit() {
    qubits_.emplace_back();
    basis_.addQubit();
    return circuit_.numQubits++;
}

void FlatWriter::prepareOperands(std::span<const int> qubits, const StepShape& shape) {
    for (std::size_t k = 0; k < qubits.size(); k++) {
        Qubit& qubit = qubits_[qubits[k]];
        const bool isDiagonal = shape.axes[k] == 'Z';
        if (qubit.awaitsReset || (qubit.undrawn != never && (keepsState_ || !isDiagonal))) collapse(qubits[k]);
        if (!isDiagonal) basis_.forget(qubits[k]);
        qubit.measuredAt = -1;
    }
}

void FlatWriter::addGate(int gate, std::span<const int> qubits, Literal condition) {
    if (condition == never) return;
    const int decision = conditionOf(condition);
    prepareOperands(qubits, table_.shapeOfGate(gate));
    circuit_.steps.push_back({StepKind::gate, decision, location_, {qubits.begin(), qubits.end()}, gate});
}

void FlatWriter::addChannel(const Channel& channel, std::span<const int> qubits, Literal condition) {
    if (condition == never || basis_.ignores(channel, qubits)) return;
    const int decision = conditionOf(condition);
    prepareOperands(qubits, table_.shapeOf(channel));
    addDecision({StepKind::channel, decision, location_, {qubits.begin(), qubits.end()}, 0, &channel});
}

void FlatWriter::flip(int qubit, Literal condition) {
    if (condition == never) return;
    if (notGate_ < 0) notGate_ = table_.addBuiltin("x");
    const bool isKnown = basis_.isKnown(qubit);
    const Literal value = basis_.valueOf(qubit);
    addGate(notGate_, {&qubit, 1}, condition);
    if (isKnown) basis_.set(qubit, logic_.differ(value, condition));
}

void FlatWriter::reset(int qubit, Literal condition) {
    if (condition == never || qubits_[qubit].awaitsReset) return;
    const int decision = conditionOf(condition);
    Qubit& state = qubits_[qubit];
    if (condition != always && state.undrawn != never) collapse(qubit);
    if (condition == always && state.measuredAt >= 0) {
        circuit_.steps[state.measuredAt].kind = StepKind::reset;
        state = {};
        basis_.set(qubit, never);
    } else if (basis_.isKnown(qubit)) {
        flip(qubit, logic_.both(condition, basis_.valueOf(qubit)));
    } else if (condition != always) {
        addDecision({StepKind::reset, decision, location_, {qubit}});
    } else {
        state.awaitsReset = true;
        basis_.set(qubit, never);
        if (state.undrawn == never) state.location = location_;
    }
}

Literal FlatWriter::measure(int qubit, Literal condition) {
    if (condition == never || qubits_[qubit].awaitsReset) return never;
    const int decision = conditionOf(condition);
    Qubit& state = qubits_[qubit];
    if (basis_.isKnown(qubit)) return logic_.both(condition, basis_.valueOf(qubit));
    if (state.undrawn != never) return logic_.both(condition, state.undrawn);
    const Literal outcome = addVariable({.qubit = qubit});
    if (condition == always) {
        state.undrawn = outcome;
        state.location = location_;
    } else {
        decisionAt(outcome) = addDecision({StepKind::measure, decision, location_, {qubit}});
    }
    return outcome;
}

void FlatWriter::collapse(int qubit) {
    Qubit& state = qubits_[qubit];
    const int decision =
        addDecision({state.awaitsReset ? StepKind::reset : StepKind::measure, -1, state.location, {qubit}});
    if (state.undrawn != never) decisionAt(state.undrawn) = decision;
    basis_.set(qubit, state.awaitsReset ? never : state.undrawn);
    state = state.awaitsReset ? Qubit{} : Qubit{.measuredAt = numSteps() - 1};
}

Literal FlatWriter::chance(double probability, Literal condition) {
    if (probability <= 0 || condition == never) return never;
    if (probability >= 1) return condition;
    return addVariable(
        {.kind = Source::Kind::chance, .input = condition, .probabilities = {probability, 0}, .location = location_});
}

Literal FlatWriter::misread(Literal bit, FlipProbabilities flips) {
    if (flips == FlipProbabilities{}) return bit;
    const bool isSymmetric = flips[0] == flips[1];
    const Literal rises = chance(static_cast<double>(flips[0]), isSymmetric ? always : negated(bit));
    const Literal falls = isSymmetric ? never : chance(static_cast<double>(flips[1]), bit);
    const Literal formula = logic_.differ(bit, logic_.either(rises, falls));
    if (isConstant(formula)) return formula;
    return addVariable({.kind = Source::Kind::misreading, .input = bit, .formula = formula, .probabilities = flips});
}

Literal FlatWriter::addVariable(const Source& source) {
    sources_.push_back(source);
    return logic_.addVariable(static_cast<int>(sources_.size()) - 1);
}

int FlatWriter::addDecision(FlatStep step) {
    circuit_.steps.push_back(std::move(step));
    return circuit_.numDecisions++;
}

int& FlatWriter::decisionAt(Literal literal) {
    decisions_.resize(logic_.numLiterals(), -1);
    return decisions_[literal];
}

/// A formula may be as deep as the circuit is long, so this does not recurse.
int FlatWriter::decisionOf(Literal literal) {
    for (wanted_.assign(1, literal); !wanted_.empty();)
        if (decisionAt(wanted_.back()) >= 0)
            wanted_.pop_back();
        else if (const std::optional<Literal> operand = decide(wanted_.back()))
            wanted_.push_back(*operand);
    return decisionAt(literal);
}

/// Adds the step that decides a literal, or else returns an operand that must be decided first.
std::optional<Literal> FlatWriter::decide(Literal literal) {
    const auto addLogic = [&](Logic logic, Literal first, Literal second) -> std::optional<Literal> {
        if (decisionAt(first) < 0) return first;
        if (decisionAt(second) < 0) return second;
        decisionAt(literal) = addDecision({.kind = StepKind::logic,
                                           .location = location_,
                                           .logic = logic,
                                           .first = decisionAt(first),
                                           .second = decisionAt(second)});
        return std::nullopt;
    };
    const auto [kind, first, second] = logic_.formulaOf(literal);
    const bool isDisjunction = kind == FormulaKind::conjunction && isNegation(first) && isNegation(second);
    if (isNegation(literal) != isDisjunction) return addLogic(Logic::negation, negated(literal), negated(literal));
    if (isDisjunction) return addLogic(Logic::disjunction, negated(first), negated(second));
    if (kind == FormulaKind::variable) return decideVariable(literal, sources_[first]);
    return addLogic(kind == FormulaKind::conjunction ? Logic::conjunction : Logic::difference, first, second);
}

std::optional<Literal> FlatWriter::decideVariable(Literal literal, const Source& source) {
    if (source.kind == Source::Kind::measurement) {
        collapse(source.qubit);
    } else if (source.kind == Source::Kind::misreading) {
        if (decisionAt(source.formula) < 0) return source.formula;
        decisionAt(literal) = decisionAt(source.formula);
    } else {
        if (source.input != always && decisionAt(source.input) < 0) return source.input;
        decisionAt(literal) = addDecision({.kind = StepKind::chance,
                                           .condition = decisionAt(source.input),
                                           .location = source.location,
                                           .probability = static_cast<double>(source.probabilities[0])});
    }
    return std::nullopt;
}

std::optional<FlatWriter::Source> FlatWriter::undrawnSourceOf(Literal literal) {
    const BitLogic::Formula formula = logic_.formulaOf(literal);
    if (formula.kind != FormulaKind::variable || decisionAt(literal & ~1) >= 0) return std::nullopt;
    return sources_[formula.first];
}

FlatOutput FlatWriter::outputOf(Literal bit) {
    FlatOutput output;
    std::optional<Source> source = undrawnSourceOf(bit);
    if (source && source->kind == Source::Kind::misreading && !isNegation(bit)) {
        output.measurement = bit / 2;
        output.flips = source->probabilities;
        bit = source->input;
        source = undrawnSourceOf(bit);
    }
    output.value = isNegation(bit);
    if (source && source->kind == Source::Kind::measurement)
        output.qubit = source->qubit;
    else if (!isConstant(bit))
        output.decision = decisionOf(bit & ~1);
    return output;
}

FlatCircuit FlatWriter::finish(std::span<const Literal> outputs) && {
    for (const auto& [key, count] : ruleUses_) circuit_.ruleUses.push_back({key.second, conditionOf(key.first), count});
    for (int qubit = 0; keepsState_ && qubit < circuit_.numQubits; qubit++)
        if (qubits_[qubit].awaitsReset) collapse(qubit);
    // One output may draw what an earlier one had left for sampling, so the first round only settles what is drawn.
    for (const Literal bit : outputs) outputOf(bit);
    circuit_.outputs.reserve(outputs.size());
    for (const Literal bit : outputs) circuit_.outputs.push_back(outputOf(bit));
    return std::move(circuit_);
}

}  // namespace quest::circuit
