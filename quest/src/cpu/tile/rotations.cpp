/** @file
 * Factorises a small unitary into rotations of pairs of rows. lowering.hpp declares `factorise`.
 */
#include "cpu/tile/lowering.hpp"

#include <algorithm>
#include <utility>

#include "cpu/host/elements.hpp"

namespace quest::cpu {

namespace {

constexpr int maxRows = 4;
using Order = std::array<int, maxRows>;
using Column = std::array<Complex, maxRows>;

/// Trying one order of the rows takes about as long as rotations save on a store of this many bits.
constexpr int storeBitsPerTry = 12;

/// Bounds the square of how far a row's scale strays between rotations.
constexpr Real maxSquaredStray = 0x1p32;

/// Columns are scaled to this length and not to 1, where rounding is asymmetric and would make the state's norm drift.
constexpr Real columnLength = 0.75;

/// A matrix as a multiple of a unitary, after a scale on each input.
struct ScaledUnitary {
    int size = 0;
    std::array<Column, maxRows> columns{};
    Column scales{};

    [[nodiscard]] ScaledUnitary inOrder(const Order& order) const {
        ScaledUnitary result{size};
        for (int k = 0; k < size; k++) {
            result.scales[k] = scales[order[k]];
            for (int row = 0; row < size; row++) result.columns[k][row] = columns[order[k]][order[row]];
        }
        return result;
    }
};

Complex quotient(Complex a, Complex b) { return product(a, std::conj(b)) / std::norm(b); }

Complex innerProduct(const Column& a, const Column& b) {
    Complex sum = 0;
    for (int row = 0; row < maxRows; row++) sum += product(std::conj(a[row]), b[row]);
    return sum;
}

/// The largest overlap of two columns that counts as rounding: that of a product of a dozen gates, or of one gate given
/// in floats. A larger overlap is taken to be intended, and is kept.
Real maxOverlapFor(const TileGeometry& geometry) {
    const bool isAllFloats = nativePrecision == Precision::fp32 && geometry.bytesPerReal == sizeof(float);
    return isAllFloats ? std::numeric_limits<float>::epsilon() : 4 * std::numeric_limits<Real>::epsilon();
}

std::optional<ScaledUnitary> asScaledUnitary(const Operation& dense, Real maxOverlap) {
    ScaledUnitary matrix{1 << dense.targets.size()};
    for (int k = 0; k < matrix.size; k++) {
        Column& column = matrix.columns[k];
        for (int row = 0; row < matrix.size; row++) column[row] = dense.elements[row * matrix.size + k];
        const Real scale = std::sqrt(innerProduct(column, column).real()) / columnLength;
        if (!std::isnormal(scale * scale)) return {};
        matrix.scales[k] = scale;
        for (Complex& element : column) element /= scale;
        for (int earlier = 0; earlier < k; earlier++)
            if (std::norm(innerProduct(matrix.columns[earlier], column)) > maxOverlap * maxOverlap) return {};
    }
    return matrix;
}

/// Takes from the matrix the rotation of inputs x and y that clears column y in row `pivot`. A rotation that cannot be
/// written without its cosine leaves scales that are zero or not finite.
std::array<Real, realsPerRotation> takeRotation(ScaledUnitary& matrix, int x, int y, int pivot) {
    if (matrix.columns[y][pivot] == Real{0}) return {};
    const Real length = std::sqrt(std::norm(matrix.columns[x][pivot]) + std::norm(matrix.columns[y][pivot]));
    const Complex cosine = matrix.columns[x][pivot] / length;
    const Complex sine = matrix.columns[y][pivot] / length;
    for (int row = 0; row < matrix.size; row++) {
        const Complex first = matrix.columns[x][row];
        const Complex second = matrix.columns[y][row];
        matrix.columns[x][row] = product(first, std::conj(cosine)) + product(second, std::conj(sine));
        matrix.columns[y][row] = product(second, cosine) - product(first, sine);
    }

    const Complex scaleOfX = product(cosine, matrix.scales[x]);
    const Complex cross = quotient(product(sine, matrix.scales[y]), scaleOfX);
    const Real twist = cross.imag() / cross.real();
    const Complex scaleOfY = quotient(product(std::conj(cosine), matrix.scales[y]), {1, twist});
    const Real back = -quotient(product(std::conj(sine), matrix.scales[x]), scaleOfY).real();
    matrix.scales[x] = scaleOfX;
    matrix.scales[y] = scaleOfY;
    return {twist, cross.real(), back};
}

std::optional<Factorisation> factoriseInOrder(const ScaledUnitary& original, const Order& order, int numRotations) {
    ScaledUnitary matrix = original.inOrder(order);
    const auto isTame = [&](Complex scale) {
        const Real stray = std::norm(scale) / std::norm(original.scales[0]);
        return stray <= maxSquaredStray && stray >= 1 / maxSquaredStray;
    };
    Factorisation result{{.count = numRotations}, std::vector<Complex>(matrix.size)};
    std::vector<Real>& coefficients = result.rotations.coefficients;
    coefficients.reserve(realsPerRotation * numRotations + 2);
    for (int k = 0; k < numRotations; k++) {
        const auto [x, y] = rotatedRows[k];
        // Where all rows mix, the first three rotations clear row 0.
        const int pivot = k == 1 && numRotations > 2 ? 0 : x;
        for (const Real coefficient : takeRotation(matrix, x, y, pivot)) coefficients.push_back(coefficient);
        if (!isTame(matrix.scales[x]) || !isTame(matrix.scales[y])) return {};
    }

    std::vector<Complex>& scales = result.scales;
    for (int k = 0; k < matrix.size; k++) scales[order[k]] = product(matrix.columns[k][k], matrix.scales[k]);
    if (matrix.size == maxRows) {
        const int paid = order[0];
        const Complex owed = product(scales[paid ^ 1], quotient(scales[paid ^ 2], scales[paid ^ 3]));
        const Complex factor = quotient(std::exchange(scales[paid], owed), owed);
        coefficients.insert(coefficients.end(), {factor.real(), factor.imag()});
    }
    return result;
}

/// The number of rotations that the components need, or 0 if no series in rotatedRows suits them.
int countRotations(const Operation& dense, std::span<const Mask> components) {
    if (dense.targets.size() == 1) return 1;
    if (dense.targets.size() != 2) return 0;
    if (components.size() == 1) return rotatedRows.size();
    return components.size() == 2 && countBits(components[0]) == 2 ? 2 : 0;
}

}  // namespace

std::optional<Factorisation> factorise(const Operation& dense, std::span<const Mask> components,
                                       const PendingDiagonals& pending, const TileGeometry& geometry) {
    const int numRotations = countRotations(dense, components);
    const std::optional<ScaledUnitary> matrix =
        numRotations > 0 ? asScaledUnitary(dense, maxOverlapFor(geometry)) : std::nullopt;
    if (!matrix) return {};

    // Later rows shrink more, so starting with the smallest scales tends to even them out.
    const auto isSmaller = [&](int a, int b) {
        return std::pair(matrix->scales[a].real(), a) < std::pair(matrix->scales[b].real(), b);
    };
    int maxTries = 1 << std::clamp(geometry.numStoreBits - storeBitsPerTry, 0, 5);
    Order order{0, 1, 2, 3};
    const std::span rows = std::span(order).first(matrix->size);
    std::ranges::stable_sort(rows, isSmaller);
    for (bool hasOrder = true; hasOrder && maxTries > 0;
         hasOrder = std::ranges::next_permutation(rows, isSmaller).found) {
        if (numRotations == 2 && std::ranges::count(components, bit(order[0]) | bit(order[1])) == 0) continue;
        maxTries--;
        std::optional<Factorisation> found = factoriseInOrder(*matrix, order, numRotations);
        if (!found || !pending.canOweScales(std::span(found->scales).first(std::min(matrix->size, 3)))) continue;
        for (const int row : rows) found->rotations.rows.push_back(dense.targets.spread(row));
        return found;
    }
    return {};
}

}  // namespace quest::cpu
