/** @file
 * Arithmetic on the small square matrices of gates and channels. They are row-major, as in Operation.
 */
#pragma once

#include <span>

#include "core/operations/matrix.hpp"

namespace quest::circuit {

using Matrix = std::vector<Complex>;

/// How far typed matrices may be from unitary or trace-preserving. It admits eight decimal places.
inline constexpr Real typedMatrixTolerance = 1e-6;

Index numRowsOf(const Matrix& matrix);
Matrix identityMatrix(Index numRows);
Matrix product(const Matrix& left, const Matrix& right);
Matrix adjoint(const Matrix& matrix);
Matrix scaled(Matrix matrix, Real factor);

/// The largest magnitude in the difference. NaN if there is one.
Real distance(const Matrix& first, const Matrix& second);

Matrix matrixOf(const BlockMatrix& block);

/// The matrix of an operation that acts within the lowest `numQubits`.
Matrix matrixOf(const Operation& operation, int numQubits);

/// The principal power of a unitary: each eigenphase is taken in (-pi, pi] and multiplied by the exponent.
Matrix unitaryPower(const Matrix& unitary, Real exponent);

/// The operation of a matrix on the lowest qubits; a diagonal one if it can be, as that moves no amplitude.
Operation operationOf(Matrix matrix);

/// The same operation with each qubit k replaced by qubits[k].
Operation placed(Operation operation, std::span<const int> qubits);

}  // namespace quest::circuit
