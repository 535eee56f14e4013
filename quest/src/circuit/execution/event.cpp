#include "circuit/execution/event.hpp"

#include <cmath>

#include "circuit/gates/gate_table.hpp"

namespace quest::circuit {

namespace {

Operation raised(Operation operation, int numQubits, double exponent) {
    if (exponent == 1) return operation;
    if (exponent == -1) return conjugated(transposed(std::move(operation)));
    return operationOf(unitaryPower(matrixOf(operation, numQubits), exponent));
}

}  // namespace

/// (U^a)^k is U^(ak) only for a whole k: the square root of X squared is the identity, and not X.
void raise(Event& gate, double exponent) {
    if (exponent == 1) return;
    if (gate.exponents.empty() || exponent != std::trunc(exponent))
        gate.exponents.push_back(exponent);
    else
        gate.exponents.back() = toFiniteReal(Value::ofReal(gate.exponents.back() * exponent));
}

Operation lower(const Event& gate, std::span<const int> places) {
    const BuiltinGate* builtin = gate.matrix.empty() ? &builtinGates()[gate.gate] : nullptr;
    Operation operation = builtin != nullptr ? builtin->make(gate.parameters) : operationOf(gate.matrix);
    const int numControls = gate.numControls + (builtin != nullptr ? builtin->numControls : 0);
    const int numTargets = static_cast<int>(gate.qubits.size()) - numControls;
    for (const double exponent : gate.exponents) operation = raised(std::move(operation), numTargets, exponent);

    std::array<int, maxOperationTargets> targets{};
    for (int k = 0; k < numTargets; k++) targets.at(k) = places[gate.qubits[numControls + k]];
    operation = placed(std::move(operation), std::span(targets).first(numTargets));
    for (int k = 0; k < numControls; k++) {
        const Mask control = bit(places[gate.qubits[k]]);
        operation.controls.mask |= control;
        operation.controls.values |= k < gate.numControls && hasBit(gate.negativeControls, k) ? 0 : control;
    }
    return operation;
}

}  // namespace quest::circuit
