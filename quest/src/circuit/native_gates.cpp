#include "circuit/native_gates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numbers>

#include "core/operations/gates.hpp"
#include "core/operations/paulis.hpp"

namespace quest::circuit {

namespace {

using NativeKind = NativeGate::Kind;

bool hasOnlyWholeExponents(const Event& gate) { return std::ranges::all_of(gate.exponents, &Exponent::isWhole); }

/// The multiplexer as one block-diagonal matrix, whose lowest qubits are the targets.
Matrix blockDiagonalOf(const NativeGate& multiplexer) {
    const Index blockSize = powerOfTwo(multiplexer.numTargets);
    const Index size = powerOfTwo(widthOf(multiplexer));
    Matrix matrix(size * size);
    for (Index row = 0; row < size; row++)
        std::copy_n(multiplexer.elements.begin() + (row * blockSize), blockSize,
                    matrix.begin() + (row * size) + (row - (row % blockSize)));
    return matrix;
}

/// Sets the four elements of a matrix that join an excitation's two basis states.
Matrix withExcitationBlock(Matrix matrix, int numQubits, Complex stay, Complex transfer) {
    const Index size = powerOfTwo(numQubits);
    const Index firstHalf = powerOfTwo(numQubits / 2) - 1;
    const Index secondHalf = size - 1 - firstHalf;
    matrix[firstHalf * (size + 1)] = matrix[secondHalf * (size + 1)] = stay;
    matrix[(firstHalf * size) + secondHalf] = transfer;
    matrix[(secondHalf * size) + firstHalf] = -transfer;
    return matrix;
}

template <typename PlaceOf>
PauliMasks stringOf(const NativeGate& rotation, const PlaceOf& placeOfTarget) {
    PauliMasks string;
    for (int k = 0; k < rotation.numTargets; k++)
        if (const int code = paulis::codeOf(rotation.paulis[k]); code != 0)
            paulis::place(string, placeOfTarget(k), code);
    return string;
}

PauliMasks lowestStringOf(const NativeGate& rotation) { return stringOf(rotation, std::identity()); }

PauliMasks placedStringOf(const Event& gate, std::span<const int> places) {
    return stringOf(*gate.native, [&](int k) { return places[gate.qubits[gate.numControls + k]]; });
}

/// The principal value of a phase, as for unitaryPower.
Real reduced(Real phase) { return principalPhase(std::polar(Real{1}, phase)); }

/// A principal phase times an exponent, less whole turns. The phase is counted in turns so that nothing can overflow.
Real timesPower(Real phase, Real exponent) {
    constexpr Real turn = 2 * std::numbers::pi_v<Real>;
    return turn * std::remainder(phase / turn * exponent, Real{1});
}

/// A Pauli rotation under its powers. Each pair has a number for the string's eigenvalue +1, and one for -1.
struct Eigenphases {
    using Pair = std::array<Real, 2>;

    explicit Eigenphases(const Event& gate) : phases{-Real(gate.parameters[0]) / 2, Real(gate.parameters[0]) / 2} {
        if (!gate.nodes.empty() && gate.nodes[0] != 0) slopes.push_back({gate.nodes[0], {-0.5, 0.5}});
        for (const Exponent& exponent : gate.exponents) {
            const Real power = exponent.value;
            const Pair base{reduced(phases[0]), reduced(phases[1])};
            for (auto& [node, slope] : slopes) slope = {slope[0] * power, slope[1] * power};
            if (exponent.node != 0) slopes.emplace_back(exponent.node, base);
            phases = {timesPower(base[0], power), timesPower(base[1], power)};
        }
    }

    Pair phases;
    std::vector<std::pair<Node, Pair>> slopes;  ///< The phases' derivatives by each node.
};

Complex raised(Complex element, const Event& gate) {
    for (const Exponent& exponent : gate.exponents)
        element = exponent.value == -1 ? std::conj(element)
                                       : std::polar(Real{1}, timesPower(principalPhase(element), exponent.value));
    return element;
}

Matrix raised(Matrix unitary, const Event& gate) {
    if (hasOnlyWholeExponents(gate)) return wholePower(std::move(unitary), wholeExponentOf(gate));
    for (const Exponent& exponent : gate.exponents) unitary = unitaryPower(unitary, exponent.value);
    return unitary;
}

}  // namespace

void checkPowers(const Event& gate) {
    if (isPauliRotation(gate) || hasOnlyWholeExponents(gate)) return;
    const NativeGate& native = *gate.native;
    if (hasTracedExponent(gate) && widthOf(native) > maxOperationTargets)
        throw CircuitError(
            Fault::method,
            fmt::format("a differentiated power needs a Pauli rotation or a gate of at most {} qubits, but this has {}",
                        maxOperationTargets, widthOf(native)));
    if (native.kind != NativeKind::diagonal && native.numTargets > maxOperationTargets)
        throw CircuitError(
            Fault::method,
            fmt::format("a fractional power needs a matrix of at most {} qubits, but this has {}; give the power's own "
                        "matrix instead",
                        maxOperationTargets, native.numTargets));
}

int widthOf(const NativeGate& gate) { return gate.numTargets + gate.numSelectors; }

Controls modifierControlsOf(const Event& gate, std::span<const int> places) {
    Controls controls;
    for (int k = 0; k < gate.numControls; k++) {
        const Mask control = bit(places[gate.qubits[k]]);
        controls.mask |= control;
        controls.values |= hasBit(gate.negativeControls, k) ? 0 : control;
    }
    return controls;
}

Operation bareNativeOperation(const Event& gate) {
    const NativeGate& native = *gate.native;
    if (native.kind == NativeKind::diagonal)
        return Operation::diagonal(Targets::of(lowBits(native.numTargets)), native.elements);
    if (native.kind == NativeKind::pauliRotation)
        return gates::pauliRotation(lowestStringOf(native), Real{gate.parameters[0]});
    if (native.kind != NativeKind::excitation) return operationOf(blockDiagonalOf(native));
    const Real half = Real{gate.parameters[0]} / 2;
    return operationOf(withExcitationBlock(identityMatrix(powerOfTwo(native.numTargets)), native.numTargets,
                                           std::cos(half), std::sin(half)));
}

Matrix bareNativeGenerator(const Event& gate) {
    const int numQubits = gate.native->numTargets;
    if (isPauliRotation(gate))
        return scaled(matrixOf(gates::pauliString(lowestStringOf(*gate.native)), numQubits), 0.5);
    return withExcitationBlock(Matrix(powerOfTwo(2 * numQubits)), numQubits, 0, {0, 0.5});
}

std::vector<Complex> raisedElementsOf(const Event& gate) {
    checkPowers(gate);
    std::vector<Complex> elements = gate.native->elements;
    if (gate.native->kind == NativeKind::diagonal) {
        for (Complex& element : elements) element = raised(element, gate);
        return elements;
    }
    const Index size = powerOfTwo(2 * gate.native->numTargets);
    for (auto first = elements.begin(); first != elements.end(); first += size)
        std::ranges::copy(raised(Matrix(first, first + size), gate), first);
    return elements;
}

double wholeExponentOf(const Event& gate) {
    double power = 1;
    for (const Exponent& exponent : gate.exponents) power = toFiniteReal(Value::ofReal(power * exponent.value));
    return power;
}

Operation lowerPauliRotation(const Event& gate, std::span<const int> places) {
    const PauliMasks string = placedStringOf(gate, places);
    const Controls controls = modifierControlsOf(gate, places);
    const auto [plus, minus] = Eigenphases(gate).phases;
    const Complex onPlus = std::polar(Real{1}, plus);
    const Complex onMinus = std::polar(Real{1}, minus);
    if ((string.x | string.z) == 0) return gates::phase(onPlus, controls);
    return Operation::pauli(string, (onPlus + onMinus) / Real{2}, (onPlus - onMinus) / Real{2}, controls);
}

/// Where U is exp(i phase), dU/dt = -i G U makes G minus the phase's derivative.
std::vector<PauliGenerator> generatorsOfPauliRotation(const Event& gate, std::span<const int> places) {
    const PauliMasks string = placedStringOf(gate, places);
    const Eigenphases eigenphases(gate);
    std::vector<PauliGenerator> generators;
    for (const auto& [node, slope] : eigenphases.slopes) {
        const auto [plus, minus] = slope;
        generators.push_back({node, {{string, (minus - plus) / 2}}});
        if (plus + minus != 0) generators.back().terms.push_back({{}, -(plus + minus) / 2});
    }
    return generators;
}

}  // namespace quest::circuit
