#include "support/oracle.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace quest::oracle {

namespace {

Vector columnOf(const State& state, std::size_t column) {
    Vector vector(state.numRows());
    for (std::size_t row = 0; row < vector.size(); ++row) vector[row] = state.at(row, column);
    return vector;
}

void setColumn(State& state, std::size_t column, const Vector& vector) {
    for (std::size_t row = 0; row < vector.size(); ++row) state.at(row, column) = vector[row];
}

State adjoint(const State& state) {
    State result = state;
    for (std::size_t r = 0; r < state.numRows(); ++r)
        for (std::size_t c = 0; c < state.numRows(); ++c) result.at(r, c) = std::conj(state.at(c, r));
    return result;
}

}  // namespace

State pureState(const Vector& psi, bool isDensityMatrix) {
    const int numQubits = std::countr_zero(psi.size());
    if (!isDensityMatrix) return {numQubits, false, psi};

    State state{numQubits, true, Vector(psi.size() * psi.size())};
    for (std::size_t column = 0; column < psi.size(); ++column)
        setColumn(state, column, scaled(std::conj(psi[column]), psi));
    return state;
}

State classicalState(int numQubits, bool isDensityMatrix, std::size_t index) {
    return pureState(basisVector(dimension(numQubits), index), isDensityMatrix);
}

State matrixOf(const Operator& op, int numQubits) {
    const std::size_t size = dimension(numQubits);
    State matrix{numQubits, true, Vector(size * size)};
    for (std::size_t column = 0; column < size; ++column) setColumn(matrix, column, op(basisVector(size, column)));
    return matrix;
}

void applyOnLeft(State& state, const Operator& op) {
    const std::size_t numColumns = state.isDensityMatrix ? state.numRows() : 1;
    for (std::size_t column = 0; column < numColumns; ++column) setColumn(state, column, op(columnOf(state, column)));
}

void applyGate(State& state, const Operator& op) {
    applyOnLeft(state, op);
    if (!state.isDensityMatrix) return;

    // A U^dagger = (U A^dagger)^dagger.
    state = adjoint(state);
    applyOnLeft(state, op);
    state = adjoint(state);
}

void applyOnRight(State& state, const Operator& op) {
    const State matrix = matrixOf(op, state.numQubits);
    const State before = state;
    std::fill(state.amps.begin(), state.amps.end(), 0);
    for (std::size_t column = 0; column < state.numRows(); ++column)
        for (std::size_t k = 0; k < state.numRows(); ++k)
            for (std::size_t row = 0; row < state.numRows(); ++row)
                state.at(row, column) += before.at(row, k) * matrix.at(k, column);
}

void applyChannel(State& state, const std::vector<ChannelTerm>& terms) {
    Vector sum(state.amps.size());
    for (const ChannelTerm& term : terms) {
        State branch = state;
        applyGate(branch, term.op);
        sum = weightedSum(1, sum, term.weight, branch.amps);
    }
    state.amps = sum;
}

std::vector<Real> probabilities(const State& state, const Qubits& qubits) {
    std::vector<Real> result(dimension(qubits.size()));
    for (std::size_t k = 0; k < state.numRows(); ++k)
        result[gatherBits(k, qubits)] += state.isDensityMatrix ? state.at(k, k).real() : std::norm(state.amps[k]);
    return result;
}

Real totalProbability(const State& state) { return probabilities(state, {}).front(); }

Real collapse(State& state, const Qubits& qubits, std::size_t outcome) {
    const Real probability = probabilities(state, qubits).at(outcome);
    applyGate(state, projector(qubits, outcome));
    state.amps = scaled(1 / (state.isDensityMatrix ? probability : std::sqrt(probability)), state.amps);
    return probability;
}

Complex expectation(const State& state, const Operator& op) {
    if (!state.isDensityMatrix) return innerProduct(state.amps, op(state.amps));

    Complex trace = 0;
    for (std::size_t k = 0; k < state.numRows(); ++k) trace += op(columnOf(state, k))[k];
    return trace;
}

State partialTrace(const State& state, const Qubits& tracedOut) {
    const Qubits kept = otherQubits(state.numQubits, tracedOut);
    State result{static_cast<int>(kept.size()), true, Vector(dimension(2 * kept.size()))};
    for (std::size_t row = 0; row < state.numRows(); ++row)
        for (std::size_t column = 0; column < state.numRows(); ++column)
            if (gatherBits(row, tracedOut) == gatherBits(column, tracedOut))
                result.at(gatherBits(row, kept), gatherBits(column, kept)) += state.at(row, column);
    return result;
}

}  // namespace quest::oracle
