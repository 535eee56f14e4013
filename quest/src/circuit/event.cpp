#include "circuit/event.hpp"

#include <algorithm>

#include "circuit/native_gates.hpp"

namespace quest::circuit {

namespace {

Operation raised(Operation operation, int numQubits, double exponent) {
    if (exponent == 1) return operation;
    if (exponent == -1) return inverted(std::move(operation));
    return operationOf(unitaryPower(matrixOf(operation, numQubits), exponent));
}

/// Without its controls and powers, on the lowest qubits.
Operation bareOperation(const Event& gate) {
    if (gate.native != nullptr) return bareNativeOperation(gate);
    return gate.matrix.empty() ? builtinGates()[gate.gate].make(gate.parameters) : operationOf(gate.matrix);
}

Matrix bareGenerator(const Event& gate, int parameter) {
    if (gate.native != nullptr) return bareNativeGenerator(gate);
    return generatorOf(builtinGates()[gate.gate], gate.parameters, parameter);
}

}  // namespace

/// (U^a)^k is U^(ak) only for a whole k: the square root of X squared is the identity, and not X.
void raise(Event& gate, Exponent exponent) {
    if (exponent.isWhole() && exponent.value == 1) return;
    if (!exponent.isWhole() || gate.exponents.empty() || gate.exponents.back().node != 0)
        gate.exponents.push_back(exponent);
    else
        gate.exponents.back().value = toFiniteReal(Value::ofReal(gate.exponents.back().value * exponent.value));
}

bool hasTracedExponent(const Event& gate) {
    return std::ranges::any_of(gate.exponents, std::identity(), &Exponent::node);
}

int numTargetsOf(const Event& gate) {
    if (gate.native != nullptr) return widthOf(*gate.native);
    return gate.matrix.empty() ? builtinGates()[gate.gate].numTargets : lowestBit(numRowsOf(gate.matrix));
}

Operands operandsOf(const Event& gate, std::span<const int> places) {
    Operands operands;
    const int numControls = static_cast<int>(gate.qubits.size()) - numTargetsOf(gate);
    for (int k = 0; k < numControls; k++) {
        const Mask control = bit(places[gate.qubits[k]]);
        operands.controls.mask |= control;
        operands.controls.values |= k < gate.numControls && hasBit(gate.negativeControls, k) ? 0 : control;
    }
    for (const int qubit : std::span(gate.qubits).subspan(numControls)) operands.targets.append(places[qubit]);
    return operands;
}

std::vector<Generator> generatorsOf(const Event& gate) {
    std::vector<Generator> generators = gate.generators;
    if (gate.matrix.empty())
        for (int k = 0; k < std::ssize(gate.nodes); k++)
            if (gate.nodes[k] != 0) generators.push_back({gate.nodes[k], bareGenerator(gate, k)});
    if (gate.exponents.empty() || (generators.empty() && !hasTracedExponent(gate))) return generators;
    Operation operation = bareOperation(gate);
    for (const auto [exponent, node] : gate.exponents) {
        raiseGenerators(generators, matrixOf(operation, numTargetsOf(gate)), exponent, node);
        operation = raised(std::move(operation), numTargetsOf(gate), exponent);
    }
    return generators;
}

Operation lower(const Event& gate, std::span<const int> places) {
    if (isPauliRotation(gate)) return lowerPauliRotation(gate, places);
    const auto [targets, controls] = operandsOf(gate, places);
    Operation operation = bareOperation(gate);
    for (const Exponent exponent : gate.exponents)
        operation = raised(std::move(operation), targets.size(), exponent.value);

    std::array<int, maxOperationTargets> qubits{};
    std::ranges::copy(targets, qubits.begin());
    operation = placed(std::move(operation), std::span(qubits).first(targets.size()));
    operation.controls = {operation.controls.mask | controls.mask, operation.controls.values | controls.values};
    return operation;
}

}  // namespace quest::circuit
