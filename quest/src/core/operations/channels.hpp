/** @file
 * Noise channels on one or two qubits, as operations for Register::applyToVector, so that they fuse as gates do.
 *
 * `numQubits` is the density matrix's. The formulas hold for any probability.
 */
#pragma once

#include <span>

#include "core/operations/operation.hpp"

namespace quest::channels {

/// The most qubits whose rows and columns fit in one operation.
inline constexpr int maxTargets = maxOperationTargets / 2;

/// With total `probability`, one of the strings of I and Z on the targets, other than the identity.
Operation dephasing(Targets targets, Real probability, int numQubits);

/// With total `probability`, one of the Pauli strings on the targets, other than the identity.
Operation depolarising(Targets targets, Real probability, int numQubits);

Operation damping(int target, Real probability, int numQubits);

/// X, Y or Z, with these probabilities.
Operation paulis(int target, std::array<Real, 3> probabilities, int numQubits);

/// A row-major matrix whose index has the targets' row bits below their column bits.
Operation superoperator(Targets targets, std::vector<Complex> matrix, int numQubits);

/// Each Kraus operator is row-major.
Operation kraus(Targets targets, std::span<const std::vector<Complex>> operators, int numQubits);

/// Adds conj(K) (x) K to a row-major superoperator. `element(row, column)` gives K, which has `size` rows.
template <typename T, typename Element>
void addKrausOperator(std::complex<T>* matrix, Index size, const Element& element) {
    for (Index i = 0; i < size; i++)
        for (Index j = 0; j < size; j++) {
            const std::complex<T> factor = std::conj(element(i, j));
            for (Index k = 0; k < size; k++)
                for (Index l = 0; l < size; l++)
                    matrix[((i * size + k) * size + j) * size + l] += factor * element(k, l);
        }
}

}  // namespace quest::channels
