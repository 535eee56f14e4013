#include "core/operations/small_matrices.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace quest {

namespace {

constexpr Real negligible = 1e-13;

Real offDiagonalSize(const Matrix& matrix) {
    const Index size = numRowsOf(matrix);
    Real sum = 0;
    for (Index k = 0; k < size * size; k++) sum += k % (size + 1) == 0 ? 0 : std::norm(matrix[k]);
    return std::sqrt(sum);
}

/// Replaces the normal matrix A by R^dagger A R and the basis V by V R, where R is the rotation in the plane (p, q)
/// that leaves the least weight off the diagonal (Goldstine and Horwitz's extension of Jacobi's method).
void rotate(Matrix& normal, Matrix& basis, Index p, Index q) {
    const Index size = numRowsOf(normal);
    const Complex upper = normal[(p * size) + q];
    const Complex lower = normal[(q * size) + p];
    if (std::abs(upper) + std::abs(lower) < negligible / 100) return;

    // The block is a multiple of the identity plus w.sigma. R turns the longest real axis of w onto z.
    const std::array<Complex, 3> w{upper + lower, Complex(0, 1) * (upper - lower),
                                   normal[(p * size) + p] - normal[(q * size) + q]};
    Complex unwind = std::polar(Real{1}, -std::arg((w[0] * w[0]) + (w[1] * w[1]) + (w[2] * w[2])) / 2);
    if ((w[2] * unwind).real() < 0) unwind = -unwind;
    const Complex equator((w[0] * unwind).real(), (w[1] * unwind).real());
    const Real half = std::atan2(std::abs(equator), (w[2] * unwind).real()) / 2;
    const Real c = std::cos(half);
    const Complex s = std::sin(half) * std::polar(Real{1}, std::arg(equator));

    const auto mix = [c](Complex& a, Complex& b, Complex sine) {
        const Complex first = a;
        a = c * first + sine * b;
        b = c * b - std::conj(sine) * first;
    };
    for (Index k = 0; k < size; k++) {
        mix(normal[(k * size) + p], normal[(k * size) + q], s);
        mix(basis[(k * size) + p], basis[(k * size) + q], s);
    }
    for (Index k = 0; k < size; k++) mix(normal[(p * size) + k], normal[(q * size) + k], std::conj(s));
}

/// Diagonalises a normal matrix in place, and returns its eigenvectors as columns.
Matrix diagonalise(Matrix& normal) {
    constexpr int maxIterations = 60;
    const Index size = numRowsOf(normal);
    Matrix basis = identityMatrix(size);
    for (int iteration = 0; iteration < maxIterations && offDiagonalSize(normal) > negligible; iteration++)
        for (Index p = 0; p < size; p++)
            for (Index q = p + 1; q < size; q++) rotate(normal, basis, p, q);
    return basis;
}

/// One Newton-Schulz step, X (3 - X^dagger X) / 2, which squares a matrix's small distance from the nearest unitary.
Matrix nearerUnitary(const Matrix& matrix) {
    const Index size = numRowsOf(matrix);
    Matrix correction = scaled(product(adjoint(matrix), matrix), -0.5);
    for (Index k = 0; k < size; k++) correction[k * (size + 1)] += Real{1.5};
    return product(matrix, correction);
}

}  // namespace

Index numRowsOf(const Matrix& matrix) { return powerOfTwo(highestBit(matrix.size()) / 2); }

Matrix identityMatrix(Index numRows) {
    Matrix identity(numRows * numRows);
    for (Index k = 0; k < numRows; k++) identity[k * (numRows + 1)] = 1;
    return identity;
}

Matrix product(const Matrix& left, const Matrix& right) {
    const Index size = numRowsOf(left);
    Matrix result(left.size());
    for (Index row = 0; row < size; row++)
        for (Index k = 0; k < size; k++) {
            const Complex factor = left[(row * size) + k];
            if (factor == Real{0}) continue;
            for (Index column = 0; column < size; column++)
                result[(row * size) + column] += factor * right[(k * size) + column];
        }
    return result;
}

Matrix adjoint(const Matrix& matrix) {
    const Index size = numRowsOf(matrix);
    Matrix result(matrix.size());
    for (Index row = 0; row < size; row++)
        for (Index column = 0; column < size; column++)
            result[(row * size) + column] = std::conj(matrix[(column * size) + row]);
    return result;
}

Matrix scaled(Matrix matrix, Real factor) {
    for (Complex& element : matrix) element *= factor;
    return matrix;
}

Matrix transformed(const Matrix& matrix, const Matrix& unitary) {
    return product(product(unitary, matrix), adjoint(unitary));
}

std::vector<PauliTerm> pauliTermsOf(const Matrix& hermitian, Real negligibleWeight) {
    const Mask size = numRowsOf(hermitian);
    std::vector<PauliTerm> terms;
    for (Mask x = 0; x < size; x++)
        for (Mask z = 0; z < size; z++) {
            Complex trace = 0;
            for (Mask j = 0; j < size; j++)
                trace += hermitian[(j * size) + (j ^ x)] * Real(hasOddParity(j & z) ? -1 : 1);
            const Real weight = (PauliMasks{x, z}.phase() * trace).real() / static_cast<Real>(size);
            if (std::abs(weight) > negligibleWeight) terms.push_back({{x, z}, weight});
        }
    return terms;
}

Real distance(const Matrix& first, const Matrix& second) {
    Real largest = 0;
    for (std::size_t k = 0; k < first.size(); k++) {
        const Real gap = std::abs(first[k] - second[k]);
        if (std::isnan(gap) || gap > largest) largest = gap;
    }
    return largest;
}

Matrix matrixOf(const BlockMatrix& block) {
    Matrix matrix;
    for (int row = 0; row < block.size(); row++)
        for (int column = 0; column < block.size(); column++) matrix.push_back(block.at(row, column));
    return matrix;
}

Matrix matrixOf(const Operation& operation, int numQubits) {
    BlockMatrix block(Targets::of(lowBits(numQubits)));
    block.append(operation);
    return matrixOf(block);
}

Spectrum spectrumOf(const Matrix& unitary) {
    const Index size = numRowsOf(unitary);
    Matrix eigenvalues = unitary;
    Spectrum spectrum{diagonalise(eigenvalues), {}};
    for (Index k = 0; k < size * size; k += size + 1) spectrum.phases.push_back(principalPhase(eigenvalues[k]));
    return spectrum;
}

Real principalPhase(Complex number) {
    constexpr Real pi = std::numbers::pi_v<Real>;
    constexpr Real branchCutSlack = 1e-9;
    const Real phase = std::arg(number);
    return phase < branchCutSlack - pi ? phase + (2 * pi) : phase;
}

Matrix diagonaliserOf(const Matrix& hermitian) {
    const Index size = numRowsOf(hermitian);
    // The rotations stop at an absolute tolerance, so the largest element is scaled to 1.
    const Real largest = distance(hermitian, Matrix(hermitian.size()));
    Matrix eigenvalues = scaled(hermitian, largest > 0 ? 1 / largest : 1);
    const Matrix basis = diagonalise(eigenvalues);
    std::vector<Index> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index k) { return eigenvalues[k * (size + 1)].real(); });
    Matrix rows;
    for (const Index column : order)
        for (Index k = 0; k < size; k++) rows.push_back(std::conj(basis[(k * size) + column]));
    return rows;
}

Matrix unitaryPower(const Matrix& unitary, Real exponent) {
    const auto [basis, phases] = spectrumOf(unitary);
    Matrix powers(unitary.size());
    for (std::size_t k = 0; k < phases.size(); k++)
        powers[k * (phases.size() + 1)] = std::polar(Real{1}, exponent * phases[k]);
    return transformed(powers, basis);
}

Matrix wholePower(Matrix unitary, double exponent) {
    // Each squaring doubles the distance from a unitary, so that is removed after every few.
    constexpr int squaringsPerCorrection = 4;
    if (exponent < 0) unitary = adjoint(unitary);
    Matrix result = identityMatrix(numRowsOf(unitary));
    double rest = std::abs(exponent);
    for (int numSquarings = 1; rest > 0; numSquarings++) {
        if (std::fmod(rest, 2) == 1) result = product(result, unitary);
        rest = std::floor(rest / 2);
        if (rest > 0) unitary = product(unitary, unitary);
        if (rest > 0 && numSquarings % squaringsPerCorrection == 0) unitary = nearerUnitary(unitary);
    }
    return result;
}

Operation operationOf(Matrix matrix) {
    const Index size = numRowsOf(matrix);
    const Targets targets = Targets::of(size - 1);
    if (!isDiagonal(matrix, static_cast<int>(size))) return Operation::dense(targets, std::move(matrix));
    Matrix diagonal;
    for (Index k = 0; k < size; k++) diagonal.push_back(matrix[k * (size + 1)]);
    return Operation::diagonal(targets, std::move(diagonal));
}

Operation placed(Operation operation, std::span<const int> qubits) {
    BitMap map;
    for (int k = 0; k < std::ssize(qubits); k++) map.assign(k, qubits[k]);
    return relabelled(std::move(operation), map);
}

}  // namespace quest
