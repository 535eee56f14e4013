#include "circuit/narrowing/rewriting.hpp"

namespace quest::circuit {

std::vector<int> stepsOfDecisions(const FlatCircuit& circuit) {
    std::vector<int> positions;
    positions.reserve(circuit.numDecisions);
    for (int k = 0; k < std::ssize(circuit.steps); k++)
        if (circuit.steps[k].kind != FlatStep::Kind::gate) positions.push_back(k);
    return positions;
}

void keepSteps(FlatCircuit& circuit, std::span<const int> positions) {
    const std::vector<int> stepOf = stepsOfDecisions(circuit);
    std::vector<int> decisionAt(circuit.steps.size(), -1);
    const auto renumber = [&](int& decision) {
        if (decision >= 0) decision = decisionAt[stepOf[decision]];
    };
    std::vector<FlatStep> steps;
    steps.reserve(positions.size());
    circuit.numDecisions = 0;
    for (const int position : positions) {
        FlatStep& step = steps.emplace_back(std::move(circuit.steps[position]));
        forEachInput(step, renumber);
        if (step.kind != FlatStep::Kind::gate) decisionAt[position] = circuit.numDecisions++;
    }
    circuit.steps = std::move(steps);
    for (FlatOutput& output : circuit.outputs) renumber(output.decision);
    for (FlatRuleUse& use : circuit.ruleUses) renumber(use.condition);
}

void dropSteps(FlatCircuit& circuit, const std::vector<bool>& isDropped) {
    std::vector<int> kept;
    for (int k = 0; k < std::ssize(isDropped); k++)
        if (!isDropped[k]) kept.push_back(k);
    if (kept.size() < isDropped.size()) keepSteps(circuit, kept);
}

bool ClassicalCopier::copyIfClassical(const FlatStep& step) {
    writer_.setLocation(step.location);
    if (step.kind == FlatStep::Kind::chance) {
        decide(writer_.chance(step.probability, conditionOf(step.condition)));
        return true;
    }
    if (step.kind != FlatStep::Kind::logic) return false;
    BitLogic& logic = writer_.logic();
    const Literal first = literals_[step.first];
    const Literal second = literals_[step.second];
    if (step.logic == Logic::negation)
        decide(negated(first));
    else if (step.logic == Logic::difference)
        decide(logic.differ(first, second));
    else
        decide(step.logic == Logic::conjunction ? logic.both(first, second) : logic.either(first, second));
    return true;
}

FlatCircuit ClassicalCopier::finish(std::span<const Literal> samples) && {
    for (const auto& [rule, condition, count] : circuit_.ruleUses)
        if (conditionOf(condition) != never) writer_.countUses(rule, conditionOf(condition), count);
    std::unordered_map<int, Literal> reportOfMeasurement;
    std::vector<Literal> bits;
    bits.reserve(circuit_.outputs.size());
    for (const FlatOutput& output : circuit_.outputs) {
        Literal bit = output.qubit >= 0      ? samples[output.qubit]
                      : output.decision >= 0 ? literals_[output.decision]
                                             : never;
        if (output.value) bit = negated(bit);
        if (output.measurement >= 0) {
            const auto [found, isNew] = reportOfMeasurement.try_emplace(output.measurement);
            if (isNew) found->second = writer_.misread(bit, output.flips);
            bit = found->second;
        }
        bits.push_back(bit);
    }
    return std::move(writer_).finish(bits);
}

}  // namespace quest::circuit
