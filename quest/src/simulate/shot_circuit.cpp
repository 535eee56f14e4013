#include "simulate/shot_circuit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace quest::circuit {

namespace {

using StepKind = FlatStep::Kind;

Operation factorOf(Real probability) { return Operation::diagonal({}, {std::sqrt(probability)}); }

ForkBranches collapseBranches(bool isReset) {
    const auto projector = [](Real sign) { return std::vector<PauliTerm>{{{}, Real{0.5}}, {{0, 1}, sign / 2}}; };
    return {{0, 0, 1},
            {collapseOperation(0, {0}, isReset), collapseOperation(0, {1}, isReset)},
            {projector(1), projector(-1)}};
}

ForkBranches chanceBranches(double probability) {
    return {{1 - probability, probability, 0}, {factorOf(1 - probability), factorOf(probability)}, {}};
}

/// Operand k is the fork's qubit operands[k], or -1 if it stays at |0>.
ForkBranches pauliBranches(const Channel& channel, std::span<const int> operands) {
    ForkBranches fork{{channel.minProbabilities.begin(), channel.minProbabilities.end()},
                      {factorOf(channel.minProbabilities[0])},
                      {}};
    fork.minProbabilities.push_back(0);
    for (const Channel::PauliError& error : channel.errors) {
        const PauliMasks string = error.placedOn(operands);
        fork.operators.push_back((string.x | string.z) == 0
                                     ? factorOf(error.probability)
                                     : Operation::pauli(string, 0, std::sqrt(error.probability)));
    }
    return fork;
}

ForkBranches krausBranches(const Channel& channel) {
    ForkBranches fork{{channel.minProbabilities.begin(), channel.minProbabilities.end()}, {}, {}};
    for (const Channel::Branch& branch : channel.branches) {
        fork.operators.push_back(operationOf(branch.kraus));
        if (channel.minProbabilities.back() == 0) continue;
        for (PauliTerm& term : fork.effects.emplace_back(branch.effectTerms)) term.weight = term.weight.real();
    }
    return fork;
}

bool suitsShotRunner(const PlacedStep& placedStep) {
    const FlatStep& step = *placedStep.step;
    if (step.kind == StepKind::gate) return placedStep.operation.has_value();
    if (step.kind != StepKind::channel) return true;
    return step.channel->minProbabilities.size() < ShotDecision::maxBranches &&
           (step.channel->kind == Channel::Kind::pauli || step.channel->isNarrow());
}

/// Steps that have the same branches share one entry of ShotCircuit::forks.
class ForkTable {
public:
    explicit ForkTable(std::vector<ForkBranches>& forks) : forks_(forks) {}

    void describe(const PlacedStep& placedStep, ShotStep& lowered) {
        const FlatStep& step = *placedStep.step;
        std::vector<int> operands;
        for (const int place : placedStep.places) {
            operands.push_back(place < 0 ? -1 : static_cast<int>(lowered.qubits.size()));
            if (place >= 0) lowered.qubits.push_back(place);
        }
        const auto [entry, isNew] =
            numbers_.try_emplace({step.kind, step.channel, step.probability, operands}, forks_.size());
        lowered.branches = entry->second;
        if (isNew) forks_.push_back(branchesOf(step, operands));
    }

private:
    static ForkBranches branchesOf(const FlatStep& step, std::span<const int> operands) {
        if (step.kind == StepKind::chance) return chanceBranches(step.probability);
        if (step.kind != StepKind::channel) return collapseBranches(step.kind == StepKind::reset);
        return step.channel->kind == Channel::Kind::pauli ? pauliBranches(*step.channel, operands)
                                                          : krausBranches(*step.channel);
    }

    std::vector<ForkBranches>& forks_;
    std::map<std::tuple<StepKind, const Channel*, double, std::vector<int>>, int> numbers_;
};

}  // namespace

std::optional<ShotCircuit> lowerToShotCircuit(const PlacedCircuit& circuit, int numQubits,
                                              std::span<const PauliTerm> observable, bool wantsSamples) {
    if (!std::ranges::all_of(circuit.steps, suitsShotRunner)) return std::nullopt;
    ShotCircuit result{numQubits,   circuit.flat.numDecisions, {}, {}, {observable.begin(), observable.end()},
                       wantsSamples};
    for (PauliTerm& term : result.observable) term.weight = term.weight.real();
    result.steps.reserve(circuit.steps.size());
    ForkTable forks(result.forks);
    for (const PlacedStep& placedStep : circuit.steps) {
        const FlatStep& step = *placedStep.step;
        ShotStep& lowered = result.steps.emplace_back(ShotStep{.condition = step.condition});
        if (step.kind == StepKind::gate && placedStep.operation) {
            lowered.gate = *placedStep.operation;
        } else if (step.kind == StepKind::logic) {
            lowered = {.kind = ShotStep::Kind::logic, .logic = step.logic, .first = step.first, .second = step.second};
        } else {
            lowered.kind = ShotStep::Kind::fork;
            forks.describe(placedStep, lowered);
        }
    }
    return result;
}

}  // namespace quest::circuit
