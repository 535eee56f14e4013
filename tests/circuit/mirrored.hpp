/** @file
 * Builds a circuit and follows it on the oracle, which keeps an exact density matrix for each value of the bits.
 */
#pragma once

#include "common.hpp"
#include "snapshots.h"
#include "support/random.hpp"

namespace quest::test {

inline constexpr std::array bothSimulationMethods{CIRCUIT_METHOD_DENSITY, CIRCUIT_METHOD_TRAJECTORIES};

/// Row-major, as the builder takes matrices.
std::vector<qcomp> flattened(const std::vector<oracle::Matrix>& matrices);
oracle::Vector rowsOf(const oracle::State& density);

/// The reduced density matrix of these qubits, in their order.
oracle::State reducedTo(const oracle::State& density, const oracle::Qubits& qubits);

class MirroredCircuit {
public:
    /// For each outcome, the state times its probability.
    using Branches = std::map<std::string, oracle::State>;

    MirroredCircuit(int numQubits, int numBits);
    MirroredCircuit(const MirroredCircuit&) = delete;
    MirroredCircuit& operator=(const MirroredCircuit&) = delete;
    ~MirroredCircuit() { destroyCircuitBuilder(builder_); }

    [[nodiscard]] CircuitBuilder builder() const { return builder_; }
    [[nodiscard]] OwnedCircuit circuit() const { return OwnedCircuit(createCircuitFromBuilder(builder_)); }
    [[nodiscard]] const Branches& branches() const { return branches_; }
    [[nodiscard]] oracle::State mean() const;
    [[nodiscard]] Distribution distribution() const;

    /// The gate acts only where that bit is 1, if one is given.
    void gate(const oracle::Matrix& matrix, const oracle::Qubits& qubits, int condition = -1);

    /// Entangles the qubits with random gates.
    void scramble(const oracle::Qubits& qubits, Random& random);

    void kraus(const std::vector<oracle::Matrix>& operators, const oracle::Qubits& qubits);
    void paulis(const std::vector<std::string>& strings, const std::vector<double>& probabilities,
                const oracle::Qubits& qubits);
    void lindblad(const std::vector<std::string>& strings, const std::vector<double>& rates,
                  const oracle::Qubits& qubits);
    void prepare(const oracle::State& state, const oracle::Qubits& qubits);
    void measure(int qubit, int bit);
    void reset(int qubit);
    void readoutError(const std::vector<double>& probabilities, const std::vector<qindex>& bits);
    qindex snapshot(SnapshotKind kind, SnapshotMode mode, const oracle::Qubits& qubits,
                    const std::vector<qindex>& indices = {});

private:
    void add(CircuitChannel channel, const oracle::Qubits& qubits);
    void mirror(const std::vector<oracle::ChannelTerm>& terms);

    int numQubits_;
    CircuitBuilder builder_;
    Branches branches_;
};

/// A run, whose counts last as long as it does.
struct OwnedRun : CircuitResult {
    OwnedRun(Circuit circuit, const Options& options) : CircuitResult(runCircuit(circuit, options)) {}
    OwnedRun(const OwnedRun&) = delete;
    OwnedRun& operator=(const OwnedRun&) = delete;
    ~OwnedRun() { destroyShotCounts(counts); }

    [[nodiscard]] Histogram histogram() const;
    [[nodiscard]] oracle::Vector entry(qindex snapshot, qindex number = 0) const;

    /// For results that are exact, but for rounding.
    [[nodiscard]] oracle::Real tolerance() const { return numRealBits == 32 ? singleTolerance : 1e-11L; }
};

/// Runs `body` on each deployment, with options that ask for it and for each method in turn.
void forEachMethod(const std::vector<Deployment>& places, const std::function<void(const Options&, bool)>& body);

}  // namespace quest::test
