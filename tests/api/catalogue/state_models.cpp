#include "api/catalogue/state_models.hpp"

#include <algorithm>
#include <cmath>

namespace quest::test::model {

using oracle::Complex;
using oracle::Real;
using oracle::State;
using oracle::Vector;

namespace {

/// Shares the probability equally among all products of these Paulis on the targets, except the identity.
Vector pauliNoise(const Inputs& in, State& state, const std::vector<int>& codes) {
    std::vector<oracle::PauliString> strings{oracle::PauliString(state.numQubits)};
    for (const int target : in.targets) {
        for (oracle::PauliString string : std::vector(strings)) {
            for (const int code : codes) {
                string[target] = code;
                strings.push_back(string);
            }
        }
    }
    std::vector<oracle::ChannelTerm> terms;
    terms.reserve(strings.size());
    for (const oracle::PauliString& string : strings)
        terms.push_back({in.probability / (strings.size() - 1), oracle::pauliString(string)});
    terms.front().weight = 1 - in.probability;
    oracle::applyChannel(state, terms);
    return {};
}

Vector krausChannel(const std::vector<oracle::Matrix>& matrices, const oracle::Qubits& targets, State& state) {
    std::vector<oracle::ChannelTerm> terms;
    terms.reserve(matrices.size());
    for (const oracle::Matrix& matrix : matrices) terms.push_back({1, oracle::dense(matrix, targets)});
    oracle::applyChannel(state, terms);
    return {};
}

/// The amplitudes of `state`, promoted to a density matrix if `like` is one.
Vector amplitudesLike(const State& like, const State& state) {
    return like.isDensityMatrix && !state.isDensityMatrix ? oracle::pureState(state.amps, true).amps : state.amps;
}

/// With psi as |psi><psi|, Tr(a^dagger b) is <psi|b|psi> or <psi|a^dagger|psi>.
Complex overlap(const State& a, const State& b) {
    return oracle::innerProduct(amplitudesLike(b, a), amplitudesLike(a, b));
}

Vector replace(State& state, const Vector& amps) {
    state.amps = amps;
    return {};
}

}  // namespace

Vector dephasing(const Inputs& in, State& state) { return pauliNoise(in, state, {3}); }
Vector depolarising(const Inputs& in, State& state) { return pauliNoise(in, state, {1, 2, 3}); }
Vector krausMap(const Inputs& in, State& state) { return krausChannel(in.krausOperators, in.targets, state); }

Vector damping(const Inputs& in, State& state) {
    const oracle::Matrix stay = {{1, 0}, {0, std::sqrt(1 - in.probability)}};
    const oracle::Matrix decay = {{0, std::sqrt(in.probability)}, {0, 0}};
    return krausChannel({stay, decay}, in.targets, state);
}

Vector paulis(const Inputs& in, State& state) {
    const auto pauli = [&](int code) { return oracle::dense(oracle::matrices::pauli(code), in.targets); };
    const Real p = in.probability;
    oracle::applyChannel(state, {{1 - p * (shareOfX + shareOfY + shareOfZ), pauli(0)},
                                 {p * shareOfX, pauli(1)},
                                 {p * shareOfY, pauli(2)},
                                 {p * shareOfZ, pauli(3)}});
    return {};
}

Vector mixture(const Inputs& in, State& state) {
    return replace(
        state, oracle::weightedSum(1 - in.probability, state.amps, in.probability, amplitudesLike(state, in.other)));
}

Vector superOp(const Inputs& in, State& state) {
    oracle::Qubits qubits = in.targets;
    for (const int target : in.targets) qubits.push_back(target + state.numQubits);
    return replace(state, oracle::dense(in.matrix, qubits)(state.amps));
}

Vector blank(const Inputs& /*in*/, State& state) { return replace(state, Vector(state.amps.size())); }
Vector zero(const Inputs& /*in*/, State& state) { return replace(state, oracle::basisVector(state.amps.size(), 0)); }

Vector plus(const Inputs& /*in*/, State& state) {
    const Vector psi(state.numRows(), 1 / std::sqrt(static_cast<Real>(state.numRows())));
    return replace(state, oracle::pureState(psi, state.isDensityMatrix).amps);
}

Vector classical(const Inputs& in, State& state) {
    return replace(state, oracle::classicalState(state.numQubits, state.isDensityMatrix, in.index).amps);
}

Vector debug(const Inputs& /*in*/, State& state) {
    for (std::size_t k = 0; k < state.amps.size(); ++k) state.amps[k] = Complex(2 * k, 2 * k + 1) / 10.0L;
    return {};
}

Vector copy(const Inputs& in, State& state) { return replace(state, amplitudesLike(state, in.other)); }

Vector setRange(const Inputs& in, State& state) {
    for (std::size_t k = 0; k < in.elements.size(); ++k) state.amps.at(in.index + k) = in.elements[k];
    return {};
}

Vector setBlock(const Inputs& in, State& state) {
    for (std::size_t r = 0; r < in.matrix.size(); ++r)
        for (std::size_t c = 0; c < in.matrix[r].size(); ++c) state.at(in.index + r, in.column + c) = in.matrix[r][c];
    return {};
}

Vector weightedSum(const Inputs& in, State& state) {
    return replace(state, oracle::weightedSum(in.weight, state.amps, in.angle + 0.5L, in.other.amps));
}

Vector renormalised(const Inputs& /*in*/, State& state) {
    const Real total = oracle::totalProbability(state);
    const Real factor = 1 / (state.isDensityMatrix ? total : std::sqrt(total));
    state.amps = oracle::scaled(factor, state.amps);
    return {factor};
}

Vector pauliSumMatrix(const Inputs& in, State& state) {
    return replace(state, oracle::matrixOf(oracle::pauliSum(in.sum), state.numQubits).amps);
}

Vector amplitudes(const Inputs& /*in*/, State& state) { return state.amps; }
Vector amplitude(const Inputs& in, State& state) { return {state.at(in.index, state.isDensityMatrix ? in.column : 0)}; }

Vector range(const Inputs& in, State& state) {
    Vector amps(in.elements.size());
    for (std::size_t k = 0; k < amps.size(); ++k) amps[k] = state.amps.at(in.index + k);
    return amps;
}

Vector block(const Inputs& in, State& state) {
    Vector amps;
    for (std::size_t r = 0; r < in.matrix.size(); ++r)
        for (std::size_t c = 0; c < in.matrix[r].size(); ++c) amps.push_back(state.at(in.index + r, in.column + c));
    return amps;
}

Vector partialTrace(const Inputs& in, State& state) { return oracle::partialTrace(state, in.targets).amps; }

Vector reducedMatrix(const Inputs& in, State& state) {
    return oracle::partialTrace(state, oracle::otherQubits(state.numQubits, in.targets)).amps;
}

Vector basisProbability(const Inputs& in, State& state) {
    return {oracle::probabilities(state, oracle::firstQubits(state.numQubits)).at(in.index)};
}

Vector outcomeProbability(const Inputs& in, State& state) {
    return {oracle::probabilities(state, in.targets).at(oracle::fromBits(in.outcomes))};
}

Vector allProbabilities(const Inputs& in, State& state) {
    const std::vector<Real> probabilities = oracle::probabilities(state, in.targets);
    return {probabilities.begin(), probabilities.end()};
}

Vector totalProbability(const Inputs& /*in*/, State& state) { return {oracle::totalProbability(state)}; }

Vector purity(const Inputs& /*in*/, State& state) {
    return {std::pow(oracle::length(state.amps), state.isDensityMatrix ? 2 : 4)};
}

Vector innerProduct(const Inputs& in, State& state) { return {overlap(state, in.other)}; }
Vector innerProductReversed(const Inputs& in, State& state) { return {overlap(in.other, state)}; }

Vector fidelity(const Inputs& in, State& state) {
    const Complex value = overlap(in.other, state);
    return {state.isDensityMatrix ? value.real() : std::norm(value)};
}

Vector distance(const Inputs& in, State& state) {
    if (in.other.isDensityMatrix) return {oracle::length(oracle::weightedSum(1, state.amps, -1, in.other.amps))};
    const Complex value = overlap(in.other, state);
    return {std::sqrt(state.isDensityMatrix ? 1 - value.real() : 2 - 2 * std::abs(value))};
}

}  // namespace quest::test::model
