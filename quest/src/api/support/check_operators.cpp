#include "api/support/check_operators.hpp"

#include <cmath>

#include "core/backend/backends.hpp"
#include "core/base/amplitude.hpp"
#include "core/base/checks.hpp"
#include "core/state/environment.hpp"

namespace quest::validation {

namespace {

using Number = Amplitude<Real>;

Number widened(NativeComplex value) { return toAmplitude<Real>(value); }

/// Whether `test` holds for each index below `count`, given that one test takes about `cost` products.
template <typename Test>
bool holdsForAll(Index count, Index cost, const Test& test) {
    constexpr Index minProductsForThreads = 1 << 20;
    bool holds = true;
    if (count * cost < minProductsForThreads || !environment::isLive() || !environment::current().isMultithreaded) {
        for (Index k = 0; k < count && holds; k++) holds = test(k);
        return holds;
    }
#pragma omp parallel for reduction(&& : holds) num_threads(cpu::numThreads())
    for (Index k = 0; k < count; k++) holds = holds && test(k);
    return holds;
}

/// Whether a Hermitian matrix is near the identity. `entry(row, column)` sums `depth` products.
template <typename Entry>
bool isNearIdentity(Index size, Index depth, const Entry& entry) {
    const Real tolerance = epsilon();
    return holdsForAll(size, size * depth, [&](Index row) {
        for (Index column = 0; column <= row; column++) {
            const Number expected{Real(row == column ? 1 : 0), 0};
            if (!(squaredMagnitude(entry(row, column) - expected) <= tolerance)) return false;
        }
        return true;
    });
}

template <typename Test>
bool holdsForEach(std::span<const NativeComplex> elements, const Test& test) {
    const Real tolerance = epsilon();
    return holdsForAll(std::ssize(elements), 1, [&](Index k) { return test(widened(elements[k]), tolerance); });
}

}  // namespace

bool isUnitary(const NativeComplex* matrix, Index size) {
    return isNearIdentity(size, size, [&](Index row, Index column) {
        Number sum{};
        for (Index k = 0; k < size; k++)
            sum = multiplyAdd(widened(matrix[row * size + k]), conjugate(widened(matrix[column * size + k])), sum);
        return sum;
    });
}

bool preservesTrace(std::span<NativeComplex** const> operators, Index size) {
    return isNearIdentity(size, size * std::ssize(operators), [&](Index row, Index column) {
        Number sum{};
        for (const auto* const* rows : operators)
            for (Index k = 0; k < size; k++)
                sum = multiplyAdd(conjugate(widened(rows[k][row])), widened(rows[k][column]), sum);
        return sum;
    });
}

bool haveUnitMagnitudes(std::span<const NativeComplex> elements) {
    return holdsForEach(
        elements, [](Number d, Real tolerance) { return std::abs(std::sqrt(squaredMagnitude(d)) - 1) <= tolerance; });
}

bool areReal(std::span<const NativeComplex> elements) {
    return holdsForEach(elements, [](Number d, Real tolerance) { return std::abs(d.im) <= tolerance; });
}

bool areNonZero(std::span<const NativeComplex> elements) {
    return holdsForEach(elements, [](Number d, Real tolerance) { return std::hypot(d.re, d.im) > tolerance; });
}

bool areNonNegative(std::span<const NativeComplex> elements) {
    return holdsForEach(elements, [](Number d, Real /*tolerance*/) { return d.re >= 0; });
}

}  // namespace quest::validation
