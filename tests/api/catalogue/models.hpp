/** @file
 * What the contract says that operators, Trotter circuits and random measurements do, in the oracle's terms.
 */
#pragma once

#include <random>

#include "api/catalogue/catalogue.hpp"

namespace quest::test::model {

using oracle::Operator;
using oracle::State;
using oracle::Vector;

using OperatorOf = Operator(const Inputs&);

OperatorOf dense, diagonal, fullState, s, t, hadamard, pauliX, pauliY, pauliZ, swap, sqrtSwap, pauliStr, pauliSum;
OperatorOf rotateX, rotateY, rotateZ, rotateAroundAxis, pauliGadget, complexPauliGadget, phaseGadget, multiQubitNot;
OperatorOf phaseFlip, phaseShift, projector, fourier;
OperatorOf sumGadget, complexSumGadget, realTime, imaginaryTime;

template <OperatorOf Of>
Vector gate(const Inputs& in, State& state) {
    oracle::applyGate(state, oracle::controlled(Of(in), in.controls, in.states));
    return {};
}

template <OperatorOf Of>
Vector onLeft(const Inputs& in, State& state) {
    oracle::applyOnLeft(state, Of(in));
    return {};
}

template <OperatorOf Of>
Vector onRight(const Inputs& in, State& state) {
    oracle::applyOnRight(state, Of(in));
    return {};
}

template <OperatorOf Of>
Vector expectation(const Inputs& in, State& state) {
    return {oracle::expectation(state, Of(in))};
}

Vector fullFourier(const Inputs& in, State& state);
Vector noisyEvolution(const Inputs& in, State& state);

/// The library's generator, as the contract says that these seeds leave it.
std::mt19937_64 generator(const std::vector<unsigned>& seeds);

/// Takes one draw, collapses the state, and returns the outcome and its probability.
Vector measure(State& state, const oracle::Qubits& qubits, std::mt19937_64& engine);

Vector measurement(const Inputs& in, State& state);
Vector measurementWithProbability(const Inputs& in, State& state);
Vector forcedMeasurement(const Inputs& in, State& state);

}  // namespace quest::test::model
