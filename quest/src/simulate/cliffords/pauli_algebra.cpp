#include "simulate/cliffords/pauli_algebra.hpp"

#include <limits>
#include <numeric>

#include "core/operations/gates.hpp"
#include "core/operations/paulis.hpp"

namespace quest::circuit {

namespace {

/// What rounding can leave of a coherence between two strings.
constexpr Real negligibleCoherence = 8 * std::numeric_limits<NativeReal>::epsilon();

/// The process matrix of a Pauli channel is diagonal.
bool hasCoherence(const std::vector<std::vector<Complex>>& operators) {
    const std::size_t size = operators.front().size();
    for (std::size_t row = 0; row < size; row++)
        for (std::size_t column = 0; column < row; column++) {
            Complex element = 0;
            for (const std::vector<Complex>& weights : operators) element += weights[row] * std::conj(weights[column]);
            if (std::abs(element) > std::max<Real>(negligibleCoherence, 1e-15)) return true;
        }
    return false;
}

}  // namespace

std::vector<Complex> pauliWeightsOf(const Matrix& matrix) {
    const Index size = numRowsOf(matrix);
    std::vector<Complex> weights(matrix.size());
    for (Index position = 0; position < size * size; position++) {
        const PauliMasks string = stringAt(position, lowestBit(size));
        Complex trace = 0;
        for (Index row = 0; row < size; row++)
            trace += matrix[(row * size) + (row ^ string.x)] * Real(countBits(row & string.z) % 2 == 0 ? 1 : -1);
        weights[position] = trace * string.phase() / static_cast<Real>(size);
    }
    return weights;
}

Matrix matrixOfString(PauliMasks string, int width) { return matrixOf(gates::pauliString(string), width); }

Matrix wholeMatrixOf(Event gate) {
    std::iota(gate.qubits.begin(), gate.qubits.end(), 0);
    return matrixOf(lower(gate, gate.qubits), static_cast<int>(gate.qubits.size()));
}

std::optional<std::vector<Channel::PauliError>> pauliErrorsOf(const Channel& channel) {
    if (channel.kind == Channel::Kind::pauli) return channel.errors;
    if (channel.kind != Channel::Kind::kraus || channel.width > maxOperationTargets) return std::nullopt;
    std::vector<std::vector<Complex>> operators;
    operators.reserve(channel.branches.size());
    for (const Channel::Branch& branch : channel.branches) operators.push_back(pauliWeightsOf(branch.kraus));
    if (hasCoherence(operators)) return std::nullopt;

    std::vector<Channel::PauliError> errors;
    for (Index position = 1; position < powerOfTwo(2 * channel.width); position++) {
        Channel::PauliError error;
        for (const std::vector<Complex>& weights : operators) error.probability += std::norm(weights[position]);
        for (int operand = 0; operand < channel.width; operand++)
            if (const int code = paulis::codeAt(stringAt(position, channel.width), operand); code != 0)
                error.factors.push_back({operand, code});
        if (error.probability > 0) errors.push_back(std::move(error));
    }
    return errors;
}

}  // namespace quest::circuit
