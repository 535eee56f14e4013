#include "core/operations/eigenvalues.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/errors.hpp"
#include "quest/include/config.h"

namespace quest {

namespace {

/// A Hermitian tridiagonal matrix's eigenvalues depend only on the magnitudes of the elements beside its diagonal.
struct Tridiagonal {
    std::vector<Real> diagonal;
    std::vector<Real> squaredCouplings;  ///< Entry k joins rows k - 1 and k, so the first is 0.
};

template <typename Body>
void forEachRow(Index first, Index end, [[maybe_unused]] int numThreads, const Body& body) {
    [[maybe_unused]] constexpr Index minRowsForThreads = 128;
#if QUEST_COMPILE_OMP
#pragma omp parallel for num_threads(numThreads) if (numThreads > 1 && end - first >= minRowsForThreads)
#endif
    for (Index row = first; row < end; row++) body(row);
}

/// a conj(b), without the slow care that std::complex takes of infinities.
Complex timesConjugate(Complex a, Complex b) {
    return {(a.real() * b.real()) + (a.imag() * b.imag()), (a.imag() * b.real()) - (a.real() * b.imag())};
}

/// A -> H A H on the rows and columns from `first` on, where H = 1 - v v^dagger and |v|^2 = 2.
void reflect(Matrix& matrix, const std::vector<Complex>& v, Index first, int numThreads) {
    const Index size = std::ssize(v);
    std::vector<Complex> w(size);
    forEachRow(first, size, numThreads, [&](Index row) {
        Complex sum;
        for (Index k = first; k < size; k++) sum += timesConjugate(v[k], std::conj(matrix[(row * size) + k]));
        w[row] = sum;
    });
    Real overlap = 0;
    for (Index k = first; k < size; k++) overlap += timesConjugate(w[k], v[k]).real();
    for (Index k = first; k < size; k++) w[k] -= overlap / 2 * v[k];
    forEachRow(first, size, numThreads, [&](Index row) {
        const Complex ownV = v[row];
        const Complex ownW = w[row];
        for (Index k = first; k < size; k++)
            matrix[(row * size) + k] -= timesConjugate(ownV, w[k]) + timesConjugate(ownW, v[k]);
    });
}

/// Householder's method, for a matrix whose largest element is 1.
Tridiagonal tridiagonalised(Matrix matrix, int numThreads, bool isInterruptible) {
    constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
    const Index size = numRowsOf(matrix);
    Tridiagonal result{std::vector<Real>(size), std::vector<Real>(size)};
    std::vector<Complex> v(size);
    result.diagonal[0] = matrix[0].real();
    for (Index next = 1; next < size; next++) {
        if (isInterruptible) throwIfInterrupted();
        Real squared = 0;
        for (Index k = next; k < size; k++) {
            v[k] = std::conj(matrix[((next - 1) * size) + k]);
            squared += std::norm(v[k]);
        }
        if (const Real length = std::sqrt(squared); length > epsilon * epsilon) {
            const Real scale = 1 / std::sqrt(squared + (length * std::abs(v[next])));
            v[next] += std::polar(length, std::arg(v[next]));
            for (Index k = next; k < size; k++) v[k] *= scale;
            reflect(matrix, v, next, numThreads);
            result.squaredCouplings[next] = squared;
        }
        result.diagonal[next] = matrix[next * (size + 1)].real();
    }
    return result;
}

/// The number of eigenvalues below `bound` is that of the negative pivots of the matrix minus `bound`.
Index countBelow(const Tridiagonal& matrix, Real bound) {
    constexpr Real tiny = std::numeric_limits<Real>::epsilon() * std::numeric_limits<Real>::epsilon();
    Index count = 0;
    Real pivot = 1;
    for (std::size_t k = 0; k < matrix.diagonal.size(); k++) {
        pivot = matrix.diagonal[k] - bound - (matrix.squaredCouplings[k] / pivot);
        if (std::abs(pivot) < tiny) pivot = -tiny;
        if (pivot < 0) count++;
    }
    return count;
}

}  // namespace

std::vector<Real> eigenvaluesOf(Matrix hermitian, int numThreads, bool isInterruptible) {
    const Index size = numRowsOf(hermitian);
    Real largest = std::numeric_limits<Real>::min();
    for (const Complex& element : hermitian)
        largest = std::max({largest, std::abs(element.real()), std::abs(element.imag())});
    const Tridiagonal reduced = tridiagonalised(scaled(std::move(hermitian), 1 / largest), numThreads, isInterruptible);

    // Gershgorin's theorem bounds the eigenvalues, and bisection finds each.
    Real bound = 0;
    for (const Real element : reduced.diagonal) bound = std::max(bound, std::abs(element));
    bound += 2 * std::sqrt(std::ranges::max(reduced.squaredCouplings));
    std::vector<Real> eigenvalues(size);
    forEachRow(0, size, numThreads, [&](Index k) {
        Real value = 0;
        for (int halvings = 1; halvings <= std::numeric_limits<Real>::digits + 2; halvings++)
            value += std::ldexp(countBelow(reduced, value) > k ? -bound : bound, -halvings);
        eigenvalues[k] = value * largest;
    });
    return eigenvalues;
}

}  // namespace quest
