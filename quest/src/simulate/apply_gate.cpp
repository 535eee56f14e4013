#include "simulate/apply_gate.hpp"

#include <algorithm>
#include <cmath>

#include "circuit/native_gates.hpp"
#include "core/state/wide_operators.hpp"

namespace quest::circuit {

namespace {

using NativeKind = NativeGate::Kind;

/// The register's qubits for the gate's targets, and then for its selectors.
std::vector<int> placedOperandsOf(const Event& gate, std::span<const int> places) {
    std::vector<int> qubits;
    for (const int qubit : std::span(gate.qubits).subspan(gate.numControls)) qubits.push_back(places[qubit]);
    return qubits;
}

/// Whether applying a matrix again and again costs less than multiplying out its power.
bool isRepetitionCheaper(double count, int numTargets, const Register& state) {
    constexpr double maxRepetitions = 1024;
    const double multiplications = 2 * std::log2(count) * std::ldexp(1, 2 * numTargets);
    return count <= maxRepetitions && (count - 1) * static_cast<double>(state.numAmps()) <= multiplications;
}

void applyMatrixPower(Register& state, const Event& gate, std::span<const int> targets, Controls controls) {
    checkPowers(gate);
    const Matrix& matrix = gate.native->elements;
    const double power = wholeExponentOf(gate);
    const auto apply = [&](const Matrix& factor, double count) {
        state::applyHostMatrix(state, targets, factor, Side::both, controls, static_cast<Index>(count));
    };
    if (power == 0) return;
    if (!isRepetitionCheaper(std::abs(power), gate.native->numTargets, state))
        apply(wholePower(matrix, power), 1);
    else if (power > 0)
        apply(matrix, power);
    else
        apply(adjoint(matrix), -power);
}

/// The diagonals of matrices that follow each other, or nothing if one of them is not diagonal.
std::vector<Complex> diagonalsOf(std::span<const Complex> matrices, int numTargets) {
    const Index size = powerOfTwo(numTargets);
    std::vector<Complex> diagonals;
    for (; !matrices.empty(); matrices = matrices.subspan(size * size)) {
        if (!isDiagonal(matrices.first(size * size), static_cast<int>(size))) return {};
        for (Index k = 0; k < size; k++) diagonals.push_back(matrices[k * (size + 1)]);
    }
    return diagonals;
}

}  // namespace

bool isOneOperation(const Event& gate) {
    return gate.native == nullptr || isPauliRotation(gate) || widthOf(*gate.native) <= maxOperationTargets;
}

GateQubits qubitsOfWideGate(const Event& gate, std::span<const int> places) {
    const int numNonDiagonal = gate.native->kind == NativeKind::diagonal ? 0 : gate.native->numTargets;
    GateQubits qubits;
    for (const int qubit : gate.qubits) qubits.all |= bit(places[qubit]);
    for (const int qubit : std::span(gate.qubits).subspan(gate.numControls, numNonDiagonal))
        qubits.nonDiagonal |= bit(places[qubit]);
    return qubits;
}

void applyWideGate(Register& state, const Event& gate, std::span<const int> places) {
    const NativeGate& native = *gate.native;
    const std::vector<int> operands = placedOperandsOf(gate, places);
    const Controls controls = modifierControlsOf(gate, places);
    if (native.kind == NativeKind::matrix) return applyMatrixPower(state, gate, operands, controls);

    const std::vector<Complex> raised = gate.exponents.empty() ? std::vector<Complex>() : raisedElementsOf(gate);
    const std::vector<Complex>& elements = gate.exponents.empty() ? native.elements : raised;
    if (native.kind == NativeKind::diagonal) return state::applyHostDiagonal(state, operands, elements, controls);
    if (const std::vector<Complex> diagonal = diagonalsOf(elements, native.numTargets); !diagonal.empty())
        return state::applyHostDiagonal(state, operands, diagonal, controls);
    state::applyMultiplexer(state, std::span(operands).first(native.numTargets),
                            std::span(operands).last(native.numSelectors), elements, controls);
}

void applyGate(Register& state, const Event& gate, std::span<const int> places) {
    if (isOneOperation(gate))
        state.apply(lower(gate, places));
    else
        applyWideGate(state, gate, places);
}

void applyMatrixToVector(Register& state, std::span<const int> qubits, std::span<const Complex> matrix) {
    if (std::ssize(qubits) <= maxOperationTargets)
        state.applyToVector(placed(operationOf({matrix.begin(), matrix.end()}), qubits));
    else
        state::applyHostMatrix(state, qubits, matrix, Side::left);
}

}  // namespace quest::circuit
