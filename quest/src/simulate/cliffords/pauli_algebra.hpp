/** @file
 * Small matrices and channels in the basis of Pauli strings.
 */
#pragma once

#include <optional>

#include "circuit/channel.hpp"
#include "circuit/event.hpp"

namespace quest::circuit {

/// The Pauli string at a position in the result of pauliWeightsOf.
inline PauliMasks stringAt(Index position, int width) {
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): the width is that of a small matrix.
    return {static_cast<Mask>(position) & lowBits(width), static_cast<Mask>(position) >> width};
}

/// The weight of each string in a matrix, which need not be Hermitian.
std::vector<Complex> pauliWeightsOf(const Matrix& matrix);

Matrix matrixOfString(PauliMasks string, int width);

/// The matrix of a gate with its controls, on at most maxOperationTargets qubits. Its first qubit is the lowest bit.
Matrix wholeMatrixOf(Event gate);

/// The errors of a channel that applies at most one Pauli string, whichever Kraus operators describe it. There is no
/// result for any other channel, nor for Kraus operators on more than maxOperationTargets qubits.
std::optional<std::vector<Channel::PauliError>> pauliErrorsOf(const Channel& channel);

}  // namespace quest::circuit
