#include "circuit/narrowing/independent_parts.hpp"

#include <numeric>

#include "circuit/narrowing/rewriting.hpp"

namespace quest::circuit {

namespace {

/// Its items are the circuit's qubits, and then its decisions.
class Divider {
public:
    explicit Divider(const FlatCircuit& circuit)
        : circuit_(circuit),
          parents_(circuit.numQubits + circuit.numDecisions),
          partOfRoot_(parents_.size(), -1),
          numberInPart_(parents_.size(), -1) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    std::vector<CircuitPart> run() && {
        const std::vector<int> anchors = joinOperands();
        for (std::size_t k = 0; k < anchors.size(); k++) addStep(circuit_.steps[k], anchors[k]);
        if (parts_.empty()) parts_.emplace_back();
        for (Index position = 0; position < std::ssize(circuit_.outputs); position++) {
            FlatOutput output = circuit_.outputs[position];
            // A qubit that has no step is at |0>.
            const int item = output.qubit >= 0 ? output.qubit : itemOf(output.decision);
            const int number = item < 0 ? -1 : numberInPart_[item];
            CircuitPart& part = number < 0 ? parts_[0] : partOf(item);
            (output.qubit >= 0 ? output.qubit : output.decision) = number;
            part.circuit.outputs.push_back(output);
            part.positions.push_back(position);
        }
        for (FlatRuleUse use : circuit_.ruleUses) {
            const int item = itemOf(use.condition);
            if (item >= 0) use.condition = numberInPart_[item];
            (item < 0 ? parts_[0] : partOf(item)).circuit.ruleUses.push_back(use);
        }
        return std::move(parts_);
    }

private:
    [[nodiscard]] int itemOf(int decision) const { return decision < 0 ? -1 : circuit_.numQubits + decision; }

    int rootOf(int item) {
        while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
        return item;
    }

    /// Returns an item of each step: its decision, or a gate's first qubit, or -1 for a global phase.
    std::vector<int> joinOperands() {
        std::vector<int> anchors;
        anchors.reserve(circuit_.steps.size());
        int numDecisions = 0;
        for (const FlatStep& step : circuit_.steps) {
            const int firstQubit = step.qubits.empty() ? -1 : step.qubits[0];
            const int anchor =
                anchors.emplace_back(step.kind == FlatStep::Kind::gate ? firstQubit : itemOf(numDecisions++));
            if (anchor < 0) continue;
            const auto join = [&](int item) {
                const int first = rootOf(item);
                const int second = rootOf(anchor);
                parents_[std::max(first, second)] = std::min(first, second);
            };
            for (const int qubit : step.qubits) join(qubit);
            forEachInput(step, [&](int decision) { join(itemOf(decision)); });
        }
        return anchors;
    }

    CircuitPart& partOf(int item) {
        int& part = partOfRoot_[rootOf(item)];
        if (part < 0) {
            part = static_cast<int>(parts_.size());
            parts_.emplace_back();
        }
        return parts_[part];
    }

    void addStep(const FlatStep& original, int anchor) {
        if (anchor < 0) return;
        FlatCircuit& part = partOf(anchor).circuit;
        FlatStep& step = part.steps.emplace_back(original);
        for (int& qubit : step.qubits) {
            if (numberInPart_[qubit] < 0) numberInPart_[qubit] = part.numQubits++;
            qubit = numberInPart_[qubit];
        }
        forEachInput(step, [this](int& decision) { decision = numberInPart_[itemOf(decision)]; });
        if (step.kind != FlatStep::Kind::gate) numberInPart_[anchor] = part.numDecisions++;
    }

    const FlatCircuit& circuit_;
    std::vector<int> parents_;
    std::vector<int> partOfRoot_;
    std::vector<int> numberInPart_;
    std::vector<CircuitPart> parts_;
};

}  // namespace

std::vector<CircuitPart> independentPartsOf(const FlatCircuit& circuit) { return Divider(circuit).run(); }

}  // namespace quest::circuit
