#include "core/operations/inverse.hpp"

#include <algorithm>
#include <cmath>

namespace quest {

namespace {

/// The spectral norm is at most the geometric mean of the largest sums of magnitudes in a row and in a column.
Real boundOnNormOf(const Matrix& matrix) {
    const Index size = numRowsOf(matrix);
    std::vector<Real> rows(size);
    std::vector<Real> columns(size);
    for (Index k = 0; k < size * size; k++) {
        rows[k / size] += std::abs(matrix[k]);
        columns[k % size] += std::abs(matrix[k]);
    }
    return std::sqrt(std::ranges::max(rows) * std::ranges::max(columns));
}

}  // namespace

/// Gauss-Jordan elimination, with partial pivoting.
std::optional<Matrix> inverseOf(Matrix matrix) {
    const Index size = numRowsOf(matrix);
    Matrix inverse = identityMatrix(size);
    for (Index column = 0; column < size; column++) {
        Index pivot = column;
        for (Index row = column + 1; row < size; row++)
            if (std::norm(matrix[(row * size) + column]) > std::norm(matrix[(pivot * size) + column])) pivot = row;
        const Complex divisor = matrix[(pivot * size) + column];
        if (std::norm(divisor) == 0) return std::nullopt;
        for (Matrix* const side : {&matrix, &inverse})
            for (Index k = 0; k < size; k++) {
                std::swap((*side)[(pivot * size) + k], (*side)[(column * size) + k]);
                (*side)[(column * size) + k] /= divisor;
            }
        for (Index row = 0; row < size; row++) {
            const Complex factor = matrix[(row * size) + column];
            if (row == column) continue;
            for (Matrix* const side : {&matrix, &inverse})
                for (Index k = 0; k < size; k++) (*side)[(row * size) + k] -= factor * (*side)[(column * size) + k];
        }
    }
    return inverse;
}

std::optional<Inverse> inverseOf(const Operation& operation) {
    Inverse inverse{operation};
    std::vector<Complex>& elements = inverse.operation.elements;
    if (operation.kind == Operation::Kind::dense) {
        std::optional<Matrix> matrix = inverseOf(elements);
        if (!matrix) return std::nullopt;
        elements = std::move(*matrix);
        inverse.norm = std::max(inverse.norm, boundOnNormOf(elements));
        return inverse;
    }

    // The elements are now the eigenvalues. Those of a + b P are a + b and a - b.
    const bool isPauli = operation.kind == Operation::Kind::pauli;
    if (isPauli) elements = {elements[0] + elements[1], elements[0] - elements[1]};
    for (Complex& element : elements) {
        if (std::norm(element) == 0) return std::nullopt;
        element = Real{1} / element;
        inverse.norm = std::max(inverse.norm, std::abs(element));
    }
    if (isPauli) elements = {(elements[0] + elements[1]) / Real{2}, (elements[0] - elements[1]) / Real{2}};
    return inverse;
}

}  // namespace quest
