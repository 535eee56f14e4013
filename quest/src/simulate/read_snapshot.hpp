/** @file
 * Reads one entry of a snapshot from a register. A qubit that is not simulated is read as |0>.
 */
#pragma once

#include "simulate/trajectory.hpp"

namespace quest::circuit {

bool hasComplexEntries(const SnapshotRequest& request);

/// How many numbers an entry has, and its bytes. They are reals, since a request may be too large for any integer.
double entrySizeOf(const SnapshotRequest& request);
double bytesPerEntryOf(const SnapshotRequest& request);

class SnapshotReader {
public:
    /// Declared qubit q is the register's qubit places[q]. The request must outlive the reader.
    SnapshotReader(const SnapshotRequest& request, std::span<const int> places);

    /// Writes the entry of the normalised state. The trajectory is the one that led to the state.
    void read(Register& state, const TrajectoryRunner& trajectory, std::span<double> entry) const;

private:
    using Amplitudes = std::span<std::complex<double>>;

    /// Whether an index of the request is zero on every qubit that is not simulated.
    [[nodiscard]] bool isSimulated(Index index) const { return isSubset(index, simulated_); }

    void readAmplitudes(Register& state, const TrajectoryRunner& trajectory, Amplitudes entry) const;
    void readProbabilities(Register& state, std::span<double> entry) const;
    void readDensityMatrix(Register& state, Amplitudes entry) const;

    const SnapshotRequest* request_;
    std::vector<int> places_;  ///< Of those of the request's qubits that are simulated, in its order.
    Mask simulated_ = 0;       ///< Their bits in an index of the request.
    std::vector<std::vector<PauliTerm>> observables_;
};

}  // namespace quest::circuit
