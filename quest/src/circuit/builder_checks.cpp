#include "circuit/builder_checks.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/base/philox.hpp"
#include "core/operations/small_matrices.hpp"

namespace quest::circuit {

namespace {

/// Checks whose time is cubic are made up to these numbers of rows.
constexpr Index maxRowsForExactUnitarity = 16;
constexpr Index maxRowsForExactPositivity = 512;

using Elements = std::span<const Complex>;

double printed(Real number) { return static_cast<double>(number); }

/// The largest magnitude in one row of U U^dagger - I.
Real errorOfRow(Elements matrix, Index size, Index row) {
    Real largest = 0;
    for (Index other = 0; other < size; other++) {
        Complex sum = other == row ? -1 : 0;
        for (Index k = 0; k < size; k++) sum += matrix[(row * size) + k] * std::conj(matrix[(other * size) + k]);
        largest = std::isnan(std::norm(sum)) ? HUGE_VAL : std::max(largest, std::norm(sum));
    }
    return std::sqrt(largest);
}

/// The row in which U U^dagger v is furthest from v, for a fixed vector v of random phases.
Index mostSuspectRow(Elements matrix, Index size) {
    RandomStream random(0);
    std::vector<Complex> probe(size);
    std::vector<Complex> image(size);
    for (Index row = 0; row < size; row++) {
        probe[row] = std::polar<Real>(1, 2 * std::numbers::pi_v<Real> * random.uniform());
        for (Index k = 0; k < size; k++) image[k] += std::conj(matrix[(row * size) + k]) * probe[row];
    }
    Index worst = 0;
    Real largest = 0;
    for (Index row = 0; row < size; row++) {
        Complex sum = -probe[row];
        for (Index k = 0; k < size; k++) sum += matrix[(row * size) + k] * image[k];
        if (std::isnan(std::norm(sum))) return row;
        if (std::norm(sum) > largest) worst = row;
        largest = std::max(largest, std::norm(sum));
    }
    return worst;
}

Real errorOfUnitary(Elements matrix, Index size) {
    if (size > maxRowsForExactUnitarity) return errorOfRow(matrix, size, mostSuspectRow(matrix, size));
    Real largest = 0;
    for (Index row = 0; row < size; row++) largest = std::max(largest, errorOfRow(matrix, size, row));
    return largest;
}

/// Whether Cholesky's factorisation succeeds on the leading `count` rows, with the tolerance added to the diagonal.
bool isLeadingBlockPositive(Elements matrix, Index size, Index count) {
    std::vector<Complex> factor(count * count);
    for (Index row = 0; row < count; row++)
        for (Index column = 0; column <= row; column++) {
            Complex rest = matrix[(row * size) + column];
            for (Index k = 0; k < column; k++)
                rest -= factor[(row * count) + k] * std::conj(factor[(column * count) + k]);
            if (column == row && !(rest.real() + typedMatrixTolerance > 0)) return false;
            factor[(row * count) + column] = column == row ? std::sqrt(rest.real() + typedMatrixTolerance)
                                                           : rest / factor[column * (count + 1)].real();
        }
    return true;
}

}  // namespace

void checkFinite(Elements elements) {
    for (std::size_t k = 0; k < elements.size(); k++)
        if (!std::isfinite(elements[k].real()) || !std::isfinite(elements[k].imag()))
            refuseAs(Fault::number, "element {} is ({}, {}); make every element finite", k, printed(elements[k].real()),
                     printed(elements[k].imag()));
}

void checkUnitaries(Elements elements, Index size) {
    const Index count = std::ssize(elements) / (size * size);
    for (Index k = 0; k < count; k++)
        if (const Real error = errorOfUnitary(elements.subspan(k * size * size, size * size), size);
            !(error < typedMatrixTolerance))
            refuseAs(Fault::number,
                     "{} is not unitary: its product with its adjoint is {:.3g} away from the identity; bring that "
                     "below {:g}, or use a channel",
                     count == 1 ? "the matrix" : fmt::format("matrix {}", k), printed(error),
                     printed(typedMatrixTolerance));
}

void checkPhases(Elements elements) {
    for (std::size_t k = 0; k < elements.size(); k++)
        if (!(std::abs(std::norm(elements[k]) - 1) < typedMatrixTolerance))
            refuseAs(Fault::number, "the diagonal is not unitary: element {} has the magnitude {:.9g}; make it 1", k,
                     printed(std::abs(elements[k])));
}

void normaliseStateVector(std::span<Complex> amplitudes) {
    Real total = 0;
    for (const Complex amplitude : amplitudes) total += std::norm(amplitude);
    if (!(std::abs(total - 1) < typedMatrixTolerance))
        refuseAs(Fault::number, "the state is not normalised: its probabilities add up to {:.9g}; make that 1",
                 printed(total));
    const Real norm = std::sqrt(total);
    for (Complex& amplitude : amplitudes) amplitude /= norm;
}

void normaliseDensityMatrix(std::span<Complex> elements, Index size) {
    const auto shifted = [&](Index k) { return elements[k * (size + 1)].real() + typedMatrixTolerance; };
    Real trace = 0;
    bool isPositive = true;
    for (Index row = 0; row < size; row++) {
        trace += elements[row * (size + 1)].real();
        for (Index column = 0; column <= row; column++) {
            const Complex element = elements[(row * size) + column];
            if (std::norm(element - std::conj(elements[(column * size) + row])) >=
                typedMatrixTolerance * typedMatrixTolerance)
                refuseAs(Fault::number,
                         "the density matrix is not Hermitian; make element ({0}, {1}) the conjugate of ({1}, {0})",
                         row, column);
            isPositive &= shifted(row) > 0 && (row == column || std::norm(element) <= shifted(row) * shifted(column));
        }
    }
    if (!(std::abs(trace - 1) < typedMatrixTolerance))
        refuseAs(Fault::number, "the density matrix has the trace {:.9g}; make it 1", printed(trace));
    if (!isPositive || !isLeadingBlockPositive(elements, size, std::min(size, maxRowsForExactPositivity)))
        refuseAs(Fault::number, "the density matrix has a negative eigenvalue; make it positive semidefinite");
    for (Complex& element : elements) element /= trace;
}

void normaliseDistributions(std::span<Real> probabilities, Index size) {
    for (Index row = 0; row * size < std::ssize(probabilities); row++) {
        const std::span<Real> entries = probabilities.subspan(row * size, size);
        for (Real& entry : entries) {
            if (!(entry > -typedMatrixTolerance && entry < 1 + typedMatrixTolerance))
                refuseAs(Fault::number, "a probability for the true value {} is {}; make it from 0 to 1", row,
                         printed(entry));
            entry = std::max<Real>(entry, 0);
        }
        const Real total = std::accumulate(entries.begin(), entries.end(), Real{0});
        if (!(std::abs(total - 1) < typedMatrixTolerance))
            refuseAs(Fault::number, "the probabilities for the true value {} add up to {:.9g}; make that 1", row,
                     printed(total));
        for (Real& entry : entries) entry /= total;
    }
}

}  // namespace quest::circuit
