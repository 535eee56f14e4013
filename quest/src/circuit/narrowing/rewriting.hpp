/** @file
 * Two ways to make one flat circuit from another: by picking steps, and by passing them to a writer.
 */
#pragma once

#include "circuit/flat_writer.hpp"

namespace quest::circuit {

/// Calls `visit` with each decision that the step reads.
template <typename Step, typename Visit>
void forEachInput(Step& step, const Visit& visit) {
    if (step.condition >= 0) visit(step.condition);
    if (step.kind != FlatStep::Kind::logic) return;
    visit(step.first);
    visit(step.second);
}

/// For each decision, the position of its step.
std::vector<int> stepsOfDecisions(const FlatCircuit& circuit);

/// Keeps the steps at these positions, in this order. A step must come after the decisions that it reads.
void keepSteps(FlatCircuit& circuit, std::span<const int> positions);

/// Takes a flag for each step.
void dropSteps(FlatCircuit& circuit, const std::vector<bool>& isDropped);

/// Gives a writer the classical side of a circuit. The caller gives it the steps on qubits.
class ClassicalCopier {
public:
    /// Both arguments must outlive the copier.
    ClassicalCopier(const FlatCircuit& circuit, FlatWriter& writer) : circuit_(circuit), writer_(writer) {}

    [[nodiscard]] Literal conditionOf(int decision) const { return decision < 0 ? always : literals_[decision]; }

    /// Returns false, and does nothing, if the step is on qubits.
    bool copyIfClassical(const FlatStep& step);

    /// Each step on qubits that is not a gate must be given its decision, in order.
    void decide(Literal decision) { literals_.push_back(decision); }

    /// Takes the value of each qubit that an output samples, and finishes the writer.
    FlatCircuit finish(std::span<const Literal> samples) &&;

private:
    const FlatCircuit& circuit_;
    FlatWriter& writer_;
    std::vector<Literal> literals_;
};

}  // namespace quest::circuit
