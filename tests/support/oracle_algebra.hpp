/** @file
 * Textbook linear algebra in long double. The oracle shares no code with the library that it judges.
 */
#pragma once

#include <complex>
#include <cstddef>
#include <numbers>
#include <vector>

namespace quest::oracle {

using Real = long double;
using Complex = std::complex<Real>;
using Vector = std::vector<Complex>;
using Matrix = std::vector<Vector>;  ///< [row][column]

inline constexpr Real pi = std::numbers::pi_v<Real>;
inline constexpr Complex i{0, 1};

constexpr std::size_t dimension(std::size_t numQubits) { return std::size_t{1} << numQubits; }

Vector basisVector(std::size_t size, std::size_t index);
Vector scaled(Complex factor, Vector vector);
Vector conjugated(Vector vector);
Vector weightedSum(Complex weightA, const Vector& a, Complex weightB, const Vector& b);

/// <a|b>, which conjugates `a`.
Complex innerProduct(const Vector& a, const Vector& b);
Real length(const Vector& vector);

Vector product(const Matrix& matrix, const Vector& vector);

/// The principal power of each element.
Vector power(Vector vector, Complex exponent);

/// The unitary discrete Fourier transform, with the kernel e^(sign 2 pi i xy / size).
Vector fourierTransform(const Vector& vector, int sign);

}  // namespace quest::oracle
