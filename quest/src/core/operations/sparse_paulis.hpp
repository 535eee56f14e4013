/** @file
 * A sum of Pauli strings on qubits of any number, where PauliMasks ends at 63.
 */
#pragma once

#include <string>
#include <vector>

#include "core/operations/operation.hpp"

namespace quest {

/// Term t has the letter paulis[k], one of XYZ, on qubits[k] for k from starts[t] up to starts[t + 1], ascending.
struct SparseSum {
    std::vector<NativeComplex> weights{};
    std::vector<long long> starts{0};
    std::string paulis{};
    std::vector<int> qubits{};

    [[nodiscard]] Index size() const { return static_cast<Index>(weights.size()); }
};

}  // namespace quest
