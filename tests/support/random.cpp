#include "support/random.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>

namespace quest::test {

using oracle::Matrix;
using oracle::Vector;

Random::Random(std::uint64_t seed) : engine_(seed ^ (std::uint64_t{Catch::rngSeed()} << 32U)) {}

int Random::integer(int lowest, int highest) { return std::uniform_int_distribution<int>(lowest, highest)(engine_); }

oracle::Real Random::real(oracle::Real lowest, oracle::Real highest) {
    return lowest + (highest - lowest) * std::ldexp(static_cast<oracle::Real>(engine_()), -64);
}

oracle::Complex Random::complex() { return {real(-1, 1), real(-1, 1)}; }

oracle::Qubits Random::qubits(int count, int numQubits) {
    oracle::Qubits qubits = oracle::firstQubits(numQubits);
    std::shuffle(qubits.begin(), qubits.end(), engine_);
    qubits.resize(count);
    return qubits;
}

oracle::Bits Random::bits(int count) {
    oracle::Bits bits(count);
    for (int& bit : bits) bit = integer(0, 1);
    return bits;
}

oracle::PauliString Random::pauliString(const oracle::Qubits& qubits) {
    oracle::PauliString string;
    for (const int qubit : qubits) {
        string.resize(std::max<std::size_t>(string.size(), qubit + 1));
        string[qubit] = integer(0, 3);
    }
    return string;
}

Vector Random::vector(std::size_t size) {
    Vector vector(size);
    for (oracle::Complex& element : vector) element = complex();
    return vector;
}

Vector Random::unitVector(std::size_t size) {
    const Vector direction = vector(size);
    return oracle::scaled(1 / oracle::length(direction), direction);
}

// The angles keep clear of the branch cut of a complex power, where rounding would choose the side.
Vector Random::phases(std::size_t size) {
    Vector vector(size);
    for (oracle::Complex& element : vector) element = std::polar(1.0L, real(-3.1L, 3.1L));
    return vector;
}

Matrix Random::matrix(std::size_t size) {
    Matrix matrix(size);
    for (Vector& row : matrix) row = oracle::scaled(real(0.5L, 1.5L), unitVector(size));
    return matrix;
}

Matrix Random::orthonormalRows(std::size_t numRows, std::size_t numColumns) {
    Matrix rows;
    while (rows.size() < numRows) {
        Vector row = vector(numColumns);
        for (const Vector& earlier : rows)
            row = oracle::weightedSum(1, row, -oracle::innerProduct(earlier, row), earlier);
        // A nearly dependent row would have lost digits.
        if (oracle::length(row) > 0.2L) rows.push_back(oracle::scaled(1 / oracle::length(row), row));
    }
    return rows;
}

Matrix Random::unitary(std::size_t size) { return orthonormalRows(size, size); }

// Stacked on each other, the operators make a matrix with orthonormal columns.
std::vector<Matrix> Random::krausOperators(std::size_t size, int count) {
    const Matrix columns = orthonormalRows(size, size * count);
    std::vector<Matrix> operators(count, Matrix(size, Vector(size)));
    for (std::size_t row = 0; row < size * count; ++row)
        for (std::size_t column = 0; column < size; ++column)
            operators[row / size][row % size][column] = columns[column][row];
    return operators;
}

oracle::State Random::arbitraryState(int numQubits, bool isDensityMatrix) {
    const std::size_t numAmps = oracle::dimension(isDensityMatrix ? 2 * numQubits : numQubits);
    return {numQubits, isDensityMatrix, oracle::scaled(real(1.1L, 1.5L), unitVector(numAmps))};
}

oracle::State Random::validState(int numQubits, bool isDensityMatrix) {
    oracle::State state = oracle::pureState(unitVector(oracle::dimension(numQubits)), isDensityMatrix);
    if (isDensityMatrix) {
        const oracle::State other = oracle::pureState(unitVector(state.numRows()), true);
        state.amps = oracle::weightedSum(0.75L, state.amps, 0.25L, other.amps);
    }
    return state;
}

}  // namespace quest::test
