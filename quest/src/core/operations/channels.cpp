#include "core/operations/channels.hpp"

#include <cmath>
#include <utility>

namespace quest::channels {

namespace {

Targets rowsThenColumns(Targets targets, int numQubits) {
    Targets both = targets;
    for (const int qubit : targets) both.append(qubit + numQubits);
    return both;
}

}  // namespace

Operation dephasing(Targets targets, Real probability, int numQubits) {
    const Index size = powerOfTwo(targets.size());
    std::vector<Complex> factors(size * size, 1 - probability * Real(size) / Real(size - 1));
    for (Index k = 0; k < size; k++) factors[k * (size + 1)] = 1;
    return Operation::diagonal(rowsThenColumns(targets, numQubits), std::move(factors));
}

Operation depolarising(Targets targets, Real probability, int numQubits) {
    // The mean over all Pauli strings replaces the block with its trace, spread along the diagonal.
    const Index size = powerOfTwo(targets.size());
    const Index numRows = size * size;
    const Real replaced = probability * Real(numRows) / Real(numRows - 1);
    std::vector<Complex> matrix(numRows * numRows);
    for (Index k = 0; k < numRows; k++) matrix[k * (numRows + 1)] = 1 - replaced;
    for (Index row = 0; row < numRows; row += size + 1)
        for (Index column = 0; column < numRows; column += size + 1)
            matrix[row * numRows + column] += replaced / Real(size);
    return superoperator(targets, std::move(matrix), numQubits);
}

Operation damping(int target, Real probability, int numQubits) {
    const Real p = probability;
    const Real kept = std::sqrt(1 - p);
    return superoperator({target}, {1, 0, 0, p, 0, kept, 0, 0, 0, 0, kept, 0, 0, 0, 0, 1 - p}, numQubits);
}

Operation paulis(int target, std::array<Real, 3> probabilities, int numQubits) {
    const auto [x, y, z] = probabilities;
    const Real flip = x + y;
    const Real kept = 1 - flip - 2 * z;
    return superoperator({target}, {1 - flip, 0, 0, flip, 0, kept, x - y, 0, 0, x - y, kept, 0, flip, 0, 0, 1 - flip},
                         numQubits);
}

Operation superoperator(Targets targets, std::vector<Complex> matrix, int numQubits) {
    return Operation::dense(rowsThenColumns(targets, numQubits), std::move(matrix));
}

Operation kraus(Targets targets, std::span<const std::vector<Complex>> operators, int numQubits) {
    const Index size = powerOfTwo(targets.size());
    std::vector<Complex> matrix(size * size * size * size);
    for (const auto& elements : operators)
        addKrausOperator(matrix.data(), size, [&](Index row, Index column) { return elements[row * size + column]; });
    return superoperator(targets, std::move(matrix), numQubits);
}

}  // namespace quest::channels
