/** @file
 * The reference simulator: state vectors and density matrices, and what operators, channels and measurements do to
 * them.
 *
 * A density matrix is treated as a matrix, column by column, and may be any complex matrix.
 */
#pragma once

#include "support/oracle_operators.hpp"

namespace quest::oracle {

struct State {
    int numQubits = 0;
    bool isDensityMatrix = false;
    Vector amps;  ///< A density matrix is column-major.

    [[nodiscard]] std::size_t numRows() const { return dimension(numQubits); }
    [[nodiscard]] Complex& at(std::size_t row, std::size_t column) { return amps.at(row + numRows() * column); }
    [[nodiscard]] Complex at(std::size_t row, std::size_t column) const { return amps.at(row + numRows() * column); }
};

/// psi, or |psi><psi|.
State pureState(const Vector& psi, bool isDensityMatrix = false);
State classicalState(int numQubits, bool isDensityMatrix = false, std::size_t index = 0);

/// The operator's matrix, held as a density matrix.
State matrixOf(const Operator& op, int numQubits);

/// psi -> U psi, or rho -> U rho U^dagger.
void applyGate(State& state, const Operator& op);

/// psi -> M psi, or rho -> M rho.
void applyOnLeft(State& state, const Operator& op);

/// rho -> rho M.
void applyOnRight(State& state, const Operator& op);

/// One term of a channel: weight K rho K^dagger.
struct ChannelTerm {
    Real weight = 1;
    Operator op;
};

void applyChannel(State& state, const std::vector<ChannelTerm>& terms);

/// The probability of each outcome of the qubits.
std::vector<Real> probabilities(const State& state, const Qubits& qubits);
Real totalProbability(const State& state);

/// Projects onto the outcome and renormalises. Returns the outcome's probability.
Real collapse(State& state, const Qubits& qubits, std::size_t outcome);

/// <psi|O|psi>, or Tr(O rho).
Complex expectation(const State& state, const Operator& op);

/// The remaining qubits keep their order.
State partialTrace(const State& state, const Qubits& tracedOut);

}  // namespace quest::oracle
