/** @file
 * Operators as plain functions from a state vector to a state vector, and the matrices of the named gates.
 */
#pragma once

#include <functional>

#include "support/oracle_algebra.hpp"

namespace quest::oracle {

/// The first qubit of a list is the least significant bit of a matrix index or an outcome.
using Qubits = std::vector<int>;
using Bits = std::vector<int>;

/// Element q acts on qubit q: I = 0, X = 1, Y = 2, Z = 3.
using PauliString = std::vector<int>;

struct PauliTerm {
    Complex coefficient;
    PauliString string;
};
using PauliSum = std::vector<PauliTerm>;

using Operator = std::function<Vector(const Vector&)>;

/// 0, 1, ... count - 1.
Qubits firstQubits(int count);

/// The qubits below `numQubits` that are not listed, in ascending order.
Qubits otherQubits(int numQubits, const Qubits& listed);

/// The number whose bit k is bit `qubits[k]` of `index`.
std::size_t gatherBits(std::size_t index, const Qubits& qubits);

/// The number whose bit `qubits[k]` is bit k of `value`.
std::size_t scatterBits(std::size_t value, const Qubits& qubits);

/// The number whose bit k is `bits[k]`.
std::size_t fromBits(const Bits& bits);

Operator dense(const Matrix& matrix, const Qubits& targets);
Operator diagonal(const Vector& elements, const Qubits& targets);
Operator projector(const Qubits& qubits, std::size_t outcome);
Operator fourier(const Qubits& targets, bool isInverse);

/// `op` where the controls are in `states` (all 1 if that is empty), and the identity elsewhere.
Operator controlled(const Operator& op, const Qubits& controls, const Bits& states = {});

/// The first of the list acts first.
Operator sequence(const std::vector<Operator>& operators);

/// The string with Pauli `code` on each target.
PauliString repeatedPauli(int code, const Qubits& targets);

Operator pauliString(const PauliString& string);
Operator pauliSum(const PauliSum& sum);

/// exp(i x P).
Operator pauliExponential(const PauliString& string, Complex x);

namespace matrices {

Matrix pauli(int code);
Matrix hadamard();
Matrix swap();
Matrix sqrtSwap();

/// diag(1, e^(i angle)).
Matrix phase(Real angle);

/// exp(-i angle n.sigma / 2), where n is the axis scaled to unit length.
Matrix rotation(Real angle, Real axisX, Real axisY, Real axisZ);

}  // namespace matrices

}  // namespace quest::oracle
