/** @file
 * A sum of Pauli strings on qubits of any number, where PauliMasks ends at 63.
 */
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/fingerprint.hpp"
#include "core/operations/operation.hpp"

namespace quest {

/// Term t has the letter paulis[k], one of XYZ, on qubits[k] for k from starts[t] up to starts[t + 1], ascending.
struct SparseSum {
    std::vector<NativeComplex> weights{};
    std::vector<long long> starts{0};
    std::string paulis{};
    std::vector<int> qubits{};

    [[nodiscard]] Index size() const { return static_cast<Index>(weights.size()); }

    /// One more than the highest qubit that any term acts on, or 0.
    [[nodiscard]] Index numQubits() const;

    /// Adds a term. Each factor is a qubit and a Pauli's code, in any order. No qubit may repeat.
    void append(NativeComplex weight, std::span<std::pair<int, int>> factors);

    void addTo(Fingerprint& print) const;
};

SparseSum toSparseSum(std::span<const PauliTerm> terms);

/// The terms on a register, with the sum's qubit q at places[q]. A place of -1 stands for a qubit that stays at |0>, on
/// which Z gives 1, and X or Y drops the term. If no term is left, the result is the identity with weight 0.
std::vector<PauliTerm> placedTerms(const SparseSum& sum, std::span<const int> places);

}  // namespace quest
