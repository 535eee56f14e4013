/** @file
 * Arithmetic on the small square matrices of gates and channels. They are row-major, as in Operation.
 */
#pragma once

#include <span>

#include "core/operations/matrix.hpp"
#include "core/operations/operation.hpp"

namespace quest {

using Matrix = std::vector<Complex>;

/// How far a matrix in a user's file may be from unitary or trace-preserving. Eight decimal places are enough to pass.
inline constexpr Real typedMatrixTolerance = 1e-6;

Index numRowsOf(const Matrix& matrix);
Matrix identityMatrix(Index numRows);
Matrix product(const Matrix& left, const Matrix& right);
Matrix adjoint(const Matrix& matrix);
Matrix scaled(Matrix matrix, Real factor);

/// U A U^dagger.
Matrix transformed(const Matrix& matrix, const Matrix& unitary);

/// A Hermitian matrix as a sum of Pauli strings, without the weights of `negligibleWeight` or less.
std::vector<PauliTerm> pauliTermsOf(const Matrix& hermitian, Real negligibleWeight = 0);

/// The largest magnitude among the elements of the difference, or NaN if any of them is NaN.
Real distance(const Matrix& first, const Matrix& second);

Matrix matrixOf(const BlockMatrix& block);

/// The matrix of an operation that acts within the lowest `numQubits`.
Matrix matrixOf(const Operation& operation, int numQubits);

struct Spectrum {
    Matrix basis;              ///< The eigenvectors, as columns.
    std::vector<Real> phases;  ///< In (-pi, pi].
};

Spectrum spectrumOf(const Matrix& unitary);

/// A number's phase in (-pi, pi]. One that rounding has put just above -pi counts as pi.
Real principalPhase(Complex number);

/// The unitary that takes the eigenvector of a Hermitian matrix's k-th lowest eigenvalue to basis state k.
Matrix diagonaliserOf(const Matrix& hermitian);

/// The principal power of a unitary: each phase of its spectrum is multiplied by the exponent.
Matrix unitaryPower(const Matrix& unitary, Real exponent);

/// A whole power of a unitary of any size, by repeated squaring.
Matrix wholePower(Matrix unitary, double exponent);

/// The operation of a matrix on the lowest qubits. It is of the diagonal kind if possible, since that is cheaper.
Operation operationOf(Matrix matrix);

/// The inverse of a unitary operation.
inline Operation inverted(Operation operation) { return conjugated(transposed(std::move(operation))); }

/// The same operation with each qubit k replaced by qubits[k].
Operation placed(Operation operation, std::span<const int> qubits);

}  // namespace quest
