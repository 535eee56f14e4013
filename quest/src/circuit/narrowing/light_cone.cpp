#include "circuit/narrowing/light_cone.hpp"

#include <algorithm>

#include "circuit/narrowing/rewriting.hpp"

namespace quest::circuit {

namespace {

using StepKind = FlatStep::Kind;

/// What the rest of the circuit needs of a qubit.
enum class Need : std::uint8_t { nothing, value, state };

class ConeFinder {
public:
    ConeFinder(const FlatCircuit& circuit, StepTable& table)
        : table_(table), needs_(circuit.numQubits), isRead_(circuit.numDecisions), decision_(circuit.numDecisions) {
        for (const FlatOutput& output : circuit.outputs) {
            if (output.qubit >= 0) needs_[output.qubit] = Need::value;
            if (output.decision >= 0) isRead_[output.decision] = true;
        }
        for (const FlatRuleUse& use : circuit.ruleUses)
            if (use.condition >= 0) isRead_[use.condition] = true;
    }

    /// Takes the steps from last to first, and returns whether this one matters.
    bool take(const FlatStep& step) {
        const bool isRead = step.kind != StepKind::gate && isRead_[--decision_];
        if (!isRead && !changesWhatIsNeeded(step)) return false;
        forEachInput(step, [this](int decision) { isRead_[decision] = true; });
        for (std::size_t k = step.qubits.size(); k-- > 0;) mayMeasure_.push_back(needs_[step.qubits[k]] != Need::state);
        if (step.kind == StepKind::gate || step.kind == StepKind::channel) {
            passOperation(step);
        } else if (!step.qubits.empty()) {
            Need& need = needs_[step.qubits[0]];
            const Need own = isRead || step.kind == StepKind::measure ? Need::value : Need::nothing;
            need = step.condition < 0 ? own : std::max(need, own);
        }
        return true;
    }

    std::vector<bool> mayMeasure() && {
        std::reverse(mayMeasure_.begin(), mayMeasure_.end());
        return std::move(mayMeasure_);
    }

private:
    bool changesWhatIsNeeded(const FlatStep& step) {
        for (std::size_t k = 0; k < step.qubits.size(); k++) {
            const bool keepsValue =
                step.kind == StepKind::measure || (step.kind != StepKind::reset && table_.shapeOf(step).axes[k] == 'Z');
            if (needs_[step.qubits[k]] > (keepsValue ? Need::value : Need::nothing)) return true;
        }
        return false;
    }

    void passOperation(const FlatStep& step) {
        // Which error a Pauli channel applies does not depend on the state.
        if (step.kind == StepKind::channel && table_.shapeOf(*step.channel).isPauli) return;
        if (table_.isPlainSwap(step)) return std::swap(needs_[step.qubits[0]], needs_[step.qubits[1]]);
        const StepShape& shape = table_.shapeOf(step);
        const bool isClassical = shape.permutes && std::ranges::none_of(step.qubits, [this](int qubit) {
                                     return needs_[qubit] == Need::state;
                                 });
        for (std::size_t k = 0; k < step.qubits.size(); k++) {
            Need& need = needs_[step.qubits[k]];
            need = std::max(need, isClassical || shape.axes[k] == 'Z' ? Need::value : Need::state);
        }
    }

    StepTable& table_;
    std::vector<Need> needs_;
    std::vector<bool> isRead_;
    int decision_;
    std::vector<bool> mayMeasure_;
};

}  // namespace

std::vector<bool> keepLightCone(FlatCircuit& circuit, StepTable& table) {
    ConeFinder finder(circuit, table);
    std::vector<bool> isDropped(circuit.steps.size());
    for (std::size_t k = isDropped.size(); k-- > 0;) isDropped[k] = !finder.take(circuit.steps[k]);
    dropSteps(circuit, isDropped);
    return std::move(finder).mayMeasure();
}

}  // namespace quest::circuit
