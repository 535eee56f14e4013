/** @file
 * Seeded random inputs. Each test owns its generator, so its inputs do not depend on which other tests run.
 */
#pragma once

#include <cstdint>
#include <random>

#include "support/oracle.hpp"

namespace quest::test {

class Random {
public:
    /// Catch's `--rng-seed` option is mixed in, so one flag gives the whole suite other inputs.
    explicit Random(std::uint64_t seed);

    /// Both bounds are included.
    int integer(int lowest, int highest);
    oracle::Real real(oracle::Real lowest, oracle::Real highest);

    /// Both parts lie in [-1, 1].
    oracle::Complex complex();

    /// `count` different qubits below `numQubits`, in any order.
    oracle::Qubits qubits(int count, int numQubits);
    oracle::Bits bits(int count);

    /// Any Paulis, the identity included, on the listed qubits.
    oracle::PauliString pauliString(const oracle::Qubits& qubits);

    oracle::Vector vector(std::size_t size);
    oracle::Vector unitVector(std::size_t size);
    oracle::Vector phases(std::size_t size);
    oracle::Matrix matrix(std::size_t size);
    oracle::Matrix unitary(std::size_t size);

    /// The operators of a trace-preserving channel.
    std::vector<oracle::Matrix> krausOperators(std::size_t size, int count);

    /// Neither normalised nor Hermitian, though its amplitudes have a length near 1.
    oracle::State arbitraryState(int numQubits, bool isDensityMatrix);

    /// A normalised state vector, or a mixed state.
    oracle::State validState(int numQubits, bool isDensityMatrix);

private:
    oracle::Matrix orthonormalRows(std::size_t numRows, std::size_t numColumns);

    std::mt19937_64 engine_;
};

}  // namespace quest::test
