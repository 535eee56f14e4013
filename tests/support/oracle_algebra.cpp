#include "support/oracle_algebra.hpp"

#include <cmath>

namespace quest::oracle {

Vector basisVector(std::size_t size, std::size_t index) {
    Vector vector(size);
    vector.at(index) = 1;
    return vector;
}

Vector scaled(Complex factor, Vector vector) {
    for (Complex& element : vector) element *= factor;
    return vector;
}

Vector conjugated(Vector vector) {
    for (Complex& element : vector) element = std::conj(element);
    return vector;
}

Vector weightedSum(Complex weightA, const Vector& a, Complex weightB, const Vector& b) {
    Vector sum(a.size());
    for (std::size_t k = 0; k < a.size(); ++k) sum[k] = weightA * a[k] + weightB * b.at(k);
    return sum;
}

Complex innerProduct(const Vector& a, const Vector& b) {
    Complex sum = 0;
    for (std::size_t k = 0; k < a.size(); ++k) sum += std::conj(a[k]) * b.at(k);
    return sum;
}

Real length(const Vector& vector) { return std::sqrt(innerProduct(vector, vector).real()); }

Vector product(const Matrix& matrix, const Vector& vector) {
    Vector result(matrix.size());
    for (std::size_t row = 0; row < matrix.size(); ++row)
        for (std::size_t column = 0; column < vector.size(); ++column)
            result[row] += matrix[row].at(column) * vector[column];
    return result;
}

Vector power(Vector vector, Complex exponent) {
    for (Complex& element : vector) element = std::pow(element, exponent);
    return vector;
}

// The definition takes quadratic time, too long for 14 qubits. The oracle's own test compares this with it.
Vector fourierTransform(const Vector& vector, int sign) {  // NOLINT(misc-no-recursion)
    const std::size_t half = vector.size() / 2;
    if (half == 0) return vector;

    Vector even(half);
    Vector odd(half);
    for (std::size_t k = 0; k < half; ++k) {
        even[k] = vector[2 * k];
        odd[k] = vector[2 * k + 1];
    }
    even = fourierTransform(even, sign);
    odd = fourierTransform(odd, sign);

    Vector result(vector.size());
    for (std::size_t k = 0; k < half; ++k) {
        const Complex twiddled = std::polar(1.0L, sign * pi * k / half) * odd[k];
        result[k] = (even[k] + twiddled) / std::numbers::sqrt2_v<Real>;
        result[k + half] = (even[k] - twiddled) / std::numbers::sqrt2_v<Real>;
    }
    return result;
}

}  // namespace quest::oracle
