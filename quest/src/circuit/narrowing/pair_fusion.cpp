#include "circuit/narrowing/pair_fusion.hpp"

#include <algorithm>

#include "circuit/narrowing/rewriting.hpp"

namespace quest::circuit {

namespace {

class PairFuser {
public:
    PairFuser(FlatCircuit& circuit, StepTable& table)
        : circuit_(circuit), table_(table), isDropped_(circuit.steps.size()), qubits_(circuit.numQubits) {}

    void run() {
        for (int k = 0; k < std::ssize(circuit_.steps); k++) take(k);
        for (int qubit = 0; qubit < circuit_.numQubits; qubit++) close(qubit);
        dropSteps(circuit_, isDropped_);
    }

private:
    struct Qubit {
        int host = -1;           ///< The first step on both qubits of its run, if it is in one.
        std::vector<int> run{};  ///< The host's first qubit keeps all the run's steps. Without a host, its own gates.
    };

    void take(int position) {
        const FlatStep& step = circuit_.steps[position];
        const bool isFusible = step.kind == FlatStep::Kind::gate && step.condition < 0 && !step.qubits.empty() &&
                               step.qubits.size() <= 2 && table_.gate(step.gate).kind == Event::Kind::gate;
        if (!isFusible) {
            for (const int qubit : step.qubits) close(qubit);
            return;
        }
        Qubit& first = qubits_[step.qubits.front()];
        Qubit& second = qubits_[step.qubits.back()];
        if (step.qubits.size() == 2 && (first.host < 0 || first.host != second.host)) {
            for (const int qubit : step.qubits)
                if (qubits_[qubit].host >= 0) close(qubit);
            std::ranges::copy(std::exchange(second.run, {}), std::back_inserter(first.run));
            first.host = second.host = position;
        }
        (first.host < 0 ? first : qubits_[circuit_.steps[first.host].qubits[0]]).run.push_back(position);
    }

    void close(int qubit) {
        const int position = qubits_[qubit].host;
        if (position < 0) return qubits_[qubit].run.clear();
        FlatStep& host = circuit_.steps[position];
        const std::vector<int> run = std::move(qubits_[host.qubits[0]].run);
        for (const int member : host.qubits) qubits_[member] = {};
        if (run.size() == 1) return;
        BlockMatrix block({0, 1});
        for (const int k : run) {
            Event gate = table_.gate(circuit_.steps[k].gate);
            gate.qubits = circuit_.steps[k].qubits;
            for (int& operand : gate.qubits) operand = operand == host.qubits[0] ? 0 : 1;
            block.append(lower(gate, std::array{0, 1}));
            isDropped_[k] = k != position;
        }
        host.gate = table_.addMatrix(matrixOf(block));
    }

    FlatCircuit& circuit_;
    StepTable& table_;
    std::vector<bool> isDropped_;
    std::vector<Qubit> qubits_;
};

}  // namespace

void fusePairs(FlatCircuit& circuit, StepTable& table) { PairFuser(circuit, table).run(); }

}  // namespace quest::circuit
