#include "core/operations/channels.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace quest::channels {

namespace {

Targets rowsThenColumns(Targets targets, int numQubits) {
    Targets both = targets;
    for (const int qubit : targets) both.append(qubit + numQubits);
    return both;
}

/// Every string but the identity whose X part is at most `maxX`.
PauliErrors uniformErrors(int width, Real probability, Mask maxX) {
    const Mask count = ((maxX + 1) << width) - 1;
    PauliErrors errors;
    errors.reserve(count);
    for (Mask k = 1; k <= count; k++) errors.push_back({{k >> width, k & lowBits(width)}, probability / Real(count)});
    return errors;
}

/// The Kraus operator sqrt(weight) * matrix. Keeping the weight apart lets a superoperator have a negative one.
struct WeightedOperator {
    Real weight;
    std::array<Complex, 4> matrix;
};

std::array<WeightedOperator, 2> dampingTerms(Real probability) {
    return {{{1, {1, 0, 0, std::sqrt(1 - probability)}}, {probability, {0, 1, 0, 0}}}};
}

}  // namespace

PauliErrors dephasing(int width, Real probability) { return uniformErrors(width, probability, 0); }

PauliErrors depolarising(int width, Real probability) { return uniformErrors(width, probability, bit(width) - 1); }

Operation pauliNoise(Targets targets, std::span<const PauliTerm> errors, int numQubits) {
    const int width = targets.size();
    const Mask numRows = bit(2 * width);
    const bool isDiagonal = std::ranges::all_of(errors, [](const PauliTerm& error) { return error.string.x == 0; });
    const Mask stride = isDiagonal ? 0 : numRows;
    std::vector<Complex> elements(isDiagonal ? numRows : numRows * numRows);
    for (Mask k = 0; k < numRows; k++) {
        // A string flips the same bits of rho's row and column, and its phases cancel except for a sign. The elements
        // that no error changes keep a factor of exactly 1.
        Real lost = 0;
        for (const auto& [string, probability] : errors) {
            const bool isNegated = hasOddParity((k ^ (k >> width)) & string.z);
            const Real p = probability.real();
            lost += string.x != 0 ? p : isNegated ? 2 * p : 0;
            if (string.x != 0) elements[((k ^ string.x ^ (string.x << width)) * stride) + k] += isNegated ? -p : p;
        }
        elements[k * (stride + 1)] = 1 - lost;
    }
    return isDiagonal ? Operation::diagonal(rowsThenColumns(targets, numQubits), std::move(elements))
                      : superoperator(targets, std::move(elements), numQubits);
}

Operation damping(int target, Real probability, int numQubits) {
    std::vector<Complex> matrix(16);
    for (const WeightedOperator& term : dampingTerms(probability))
        addKrausOperator(
            matrix.data(), 2, [&](Index row, Index column) { return term.matrix[(2 * row) + column]; }, term.weight);
    return superoperator({target}, std::move(matrix), numQubits);
}

std::vector<std::vector<Complex>> dampingOperators(Real probability) {
    std::vector<std::vector<Complex>> operators;
    for (const auto& [weight, matrix] : dampingTerms(probability))
        for (Complex& element : operators.emplace_back(matrix.begin(), matrix.end())) element *= std::sqrt(weight);
    return operators;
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
