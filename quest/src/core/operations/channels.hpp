/** @file
 * The one definition of each named noise channel, for QuEST's functions and for noise models.
 *
 * The functions that return an Operation give a superoperator for Register::applyToVector, so that noise fuses as gates
 * do. Their `numQubits` is the density matrix's. They are linear in the probabilities, which need not be valid.
 */
#pragma once

#include <span>

#include "core/operations/operation.hpp"

namespace quest::channels {

/// The most qubits whose rows and columns fit in one operation.
inline constexpr int maxTargets = maxOperationTargets / 2;

/// A channel that applies each string, on qubits from 0, with its weight as probability, and otherwise does nothing.
using PauliErrors = std::vector<PauliTerm>;

/// The strings of I and Z on `width` qubits, other than the identity, share the probability equally.
PauliErrors dephasing(int width, Real probability);

/// All Pauli strings on `width` qubits, other than the identity, share the probability equally.
PauliErrors depolarising(int width, Real probability);

/// The operation is diagonal if every string is.
Operation pauliNoise(Targets targets, std::span<const PauliTerm> errors, int numQubits);

/// Amplitude damping, in which |1> decays to |0>, as a superoperator and as row-major Kraus operators.
Operation damping(int target, Real probability, int numQubits);
std::vector<std::vector<Complex>> dampingOperators(Real probability);

/// A row-major matrix whose index has the targets' row bits below their column bits.
Operation superoperator(Targets targets, std::vector<Complex> matrix, int numQubits);

/// Each Kraus operator is row-major.
Operation kraus(Targets targets, std::span<const std::vector<Complex>> operators, int numQubits);

/// Adds weight * conj(K) (x) K to a row-major superoperator. `element(row, column)` gives K, which has `size` rows.
template <typename T, typename Element>
void addKrausOperator(std::complex<T>* matrix, Index size, const Element& element, T weight = 1) {
    for (Index i = 0; i < size; i++)
        for (Index j = 0; j < size; j++) {
            const std::complex<T> factor = weight * std::conj(element(i, j));
            for (Index k = 0; k < size; k++)
                for (Index l = 0; l < size; l++)
                    matrix[((i * size + k) * size + j) * size + l] += factor * element(k, l);
        }
}

}  // namespace quest::channels
