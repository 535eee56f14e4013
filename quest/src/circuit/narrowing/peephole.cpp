#include "circuit/narrowing/peephole.hpp"

#include <algorithm>

#include "circuit/narrowing/rewriting.hpp"
#include "core/operations/gate_table.hpp"

namespace quest::circuit {

namespace {

using StepKind = FlatStep::Kind;

class Simplifier {
public:
    Simplifier(FlatCircuit& circuit, StepTable& table)
        : circuit_(circuit), steps_(circuit.steps), table_(table), isDropped_(steps_.size()) {}

    void run() {
        if (circuit_.numDecisions > 0) shareStartsOfBranches();
        mergeGatesOnOneQubit();
        removeSurroundingNots();
        dropSteps(circuit_, isDropped_);
    }

private:
    /// The latest steps on a qubit.
    struct Run {
        std::vector<int> steps{};
        std::size_t first = 0;  ///< The steps before this one have left the run.
    };

    /// Each qubit's run has the steps since its condition last changed. Steps with opposite conditions commute.
    void shareStartsOfBranches() {
        const std::vector<int> stepOf = stepsOfDecisions(circuit_);
        const auto negates = [&](int decision, int other) {
            const FlatStep& step = steps_[stepOf[decision]];
            return step.kind == StepKind::logic && step.logic == Logic::negation && step.first == other;
        };
        std::vector<Run> runs(circuit_.numQubits);
        const auto firstOn = [&](int qubit) {
            return runs[qubit].first < runs[qubit].steps.size() ? runs[qubit].steps[runs[qubit].first] : -1;
        };
        for (int k = 0; k < std::ssize(steps_); k++) {
            const FlatStep& step = steps_[k];
            const int twin = step.qubits.empty() || step.condition < 0 ? -1 : firstOn(step.qubits[0]);
            if (twin >= 0 && isSameStep(steps_[twin], step) &&
                (negates(step.condition, steps_[twin].condition) || negates(steps_[twin].condition, step.condition)) &&
                std::ranges::all_of(step.qubits, [&](int qubit) { return firstOn(qubit) == twin; })) {
                steps_[twin].condition = -1;
                isDropped_[k] = true;
                for (const int qubit : step.qubits) runs[qubit].first++;
                continue;
            }
            for (const int qubit : step.qubits) {
                if (firstOn(qubit) < 0 || steps_[firstOn(qubit)].condition != step.condition) runs[qubit] = {};
                if (step.condition >= 0) runs[qubit].steps.push_back(k);
            }
        }
    }

    static bool isSameStep(const FlatStep& first, const FlatStep& second) {
        return (first.kind == StepKind::gate || first.kind == StepKind::channel) && first.kind == second.kind &&
               first.gate == second.gate && first.channel == second.channel && first.qubits == second.qubits;
    }

    [[nodiscard]] bool isPlainGate(const FlatStep& step, std::size_t numQubits) const {
        return step.kind == StepKind::gate && step.condition < 0 && step.qubits.size() == numQubits &&
               table_.gate(step.gate).kind == Event::Kind::gate && numTargetsOf(table_.gate(step.gate)) == 1;
    }

    void mergeGatesOnOneQubit() {
        std::vector<std::vector<int>> runs(circuit_.numQubits);
        for (int k = 0; k < std::ssize(steps_); k++) {
            if (isDropped_[k]) continue;
            if (isPlainGate(steps_[k], 1))
                runs[steps_[k].qubits[0]].push_back(k);
            else
                for (const int qubit : steps_[k].qubits) merge(runs[qubit]);
        }
        for (std::vector<int>& run : runs) merge(run);
    }

    void merge(std::vector<int>& run) {
        if (run.size() > 1) {
            Matrix matrix = identityMatrix(2);
            for (const int k : run) {
                matrix = product(table_.targetMatrix(steps_[k].gate), matrix);
                isDropped_[k] = true;
            }
            isDropped_[run[0]] = isRoundedZero(matrix[1]) && isRoundedZero(matrix[0] - matrix[3]);
            if (!isDropped_[run[0]]) steps_[run[0]].gate = table_.addMatrix(std::move(matrix));
        }
        run.clear();
    }

    [[nodiscard]] bool isControlledNot(const FlatStep& step) const {
        return isPlainGate(step, 2) && table_.gate(step.gate).negativeControls == 0 &&
               table_.hasTargetsOf(step.gate, notGate_);
    }

    /// Each qubit's run has a CNOT that targets it, and then diagonal gates on it alone.
    void removeSurroundingNots() {
        std::vector<std::vector<int>> runs(circuit_.numQubits);
        std::vector<int> lastChange(circuit_.numQubits, -1);
        for (int k = 0; k < std::ssize(steps_); k++) {
            const FlatStep& step = steps_[k];
            if (isDropped_[k] || step.qubits.empty()) continue;
            const bool isNot = isControlledNot(step);
            std::vector<int>& run = runs[step.qubits.back()];
            if (isPlainGate(step, 1) && table_.shapeOfGate(step.gate).axes[0] == 'Z') {
                if (!run.empty()) run.push_back(k);
                continue;
            }
            const bool closes =
                isNot && !run.empty() && steps_[run[0]].qubits == step.qubits && lastChange[step.qubits[0]] < run[0];
            if (closes) {
                isDropped_[run[0]] = isDropped_[k] = true;
                for (const int inner : std::span(run).subspan(1)) applyToParity(steps_[inner], step.qubits);
            }
            for (std::size_t operand = 0; operand < step.qubits.size(); operand++) {
                runs[step.qubits[operand]].clear();
                const bool isOperation = step.kind == StepKind::gate || step.kind == StepKind::channel;
                if (!isOperation || table_.shapeOf(step).axes[operand] != 'Z') lastChange[step.qubits[operand]] = k;
            }
            if (isNot && !closes) run.push_back(k);
        }
    }

    void applyToParity(FlatStep& diagonal, const std::vector<int>& qubits) {
        const Complex even = table_.targetMatrix(diagonal.gate)[0];
        const Complex odd = table_.targetMatrix(diagonal.gate)[3];
        diagonal.gate = table_.addMatrix({even, 0, 0, 0, 0, odd, 0, 0, 0, 0, odd, 0, 0, 0, 0, even});
        diagonal.qubits = qubits;
    }

    FlatCircuit& circuit_;
    std::vector<FlatStep>& steps_;
    StepTable& table_;
    std::vector<bool> isDropped_;
    int notGate_ = findBuiltinGate("x");
};

}  // namespace

void simplifyRuns(FlatCircuit& circuit, StepTable& table) { Simplifier(circuit, table).run(); }

}  // namespace quest::circuit
