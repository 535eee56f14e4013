#include "api/catalogue/models.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "quest/include/precision.h"

namespace quest::test::model {

using oracle::Complex;
using oracle::i;
using oracle::PauliString;
using oracle::PauliSum;
using oracle::PauliTerm;
using oracle::Real;
namespace matrices = oracle::matrices;

namespace {

Complex complexAngle(const Inputs& in) { return {in.angle, in.angle * Inputs::angleSlope}; }

// NOLINTNEXTLINE(misc-no-recursion)
void appendSuzuki(std::vector<Operator>& factors, const PauliSum& terms, int order, Complex x) {
    if (order == 1) {
        for (const PauliTerm& term : terms)
            factors.push_back(oracle::pauliExponential(term.string, x * term.coefficient));
    } else if (order == 2) {
        appendSuzuki(factors, terms, 1, x / 2.0L);
        appendSuzuki(factors, {terms.rbegin(), terms.rend()}, 1, x / 2.0L);
    } else {
        const Real p = 1 / (4 - std::pow(4.0L, 1.0L / (order - 1)));
        for (const Real share : {p, p, 1 - 4 * p, p, p}) appendSuzuki(factors, terms, order - 2, share * x);
    }
}

/// The Trotter circuit for exp(i theta H).
Operator trotter(const Inputs& in, PauliSum terms, Complex theta) {
    std::mt19937_64 engine = generator({in.seed});
    std::vector<Operator> factors;
    for (int repetition = 0; repetition < in.repetitions; ++repetition) {
        if (in.flag) std::shuffle(terms.begin(), terms.end(), engine);
        appendSuzuki(factors, terms, in.order, theta / static_cast<Real>(in.repetitions));
    }
    return oracle::sequence(factors);
}

PauliTerm termProduct(const PauliTerm& left, const PauliTerm& right) {
    const std::size_t size = std::max(left.string.size(), right.string.size());
    PauliTerm result{left.coefficient * right.coefficient, PauliString(size)};
    for (std::size_t qubit = 0; qubit < size; ++qubit) {
        const int a = qubit < left.string.size() ? left.string[qubit] : 0;
        const int b = qubit < right.string.size() ? right.string[qubit] : 0;
        result.string[qubit] = a ^ b;
        if (a != 0 && b != 0 && a != b) result.coefficient *= (b == a % 3 + 1) ? i : -i;  // XY = iZ, and cyclically.
    }
    return result;
}

PauliTerm scaledTerm(Complex factor, const PauliTerm& term) { return {factor * term.coefficient, term.string}; }

/// The term's complex conjugate, on the column qubits.
PauliTerm onBra(PauliTerm term, int numQubits) {
    const bool isNegated = std::count(term.string.begin(), term.string.end(), 2) % 2 == 1;
    term.string.insert(term.string.begin(), numQubits, 0);
    return {std::conj(isNegated ? -term.coefficient : term.coefficient), term.string};
}

PauliSum adjointTimesItself(const PauliSum& jump) {
    PauliSum terms{{0, {}}};
    for (std::size_t m = 0; m < jump.size(); ++m) {
        terms.front().coefficient += std::norm(jump[m].coefficient);
        for (std::size_t n = 0; n < m; ++n) {
            const PauliTerm pair = termProduct({std::conj(jump[m].coefficient), jump[m].string}, jump[n]);
            terms.push_back({2 * pair.coefficient.real(), pair.string});
        }
    }
    return terms;
}

/// The order of the terms fixes the Trotter error, so it is part of the contract.
PauliSum lindbladian(const Inputs& in, int numQubits) {
    PauliSum terms;
    for (const PauliTerm& term : in.sum) {
        terms.push_back(scaledTerm(-i, term));
        terms.push_back(scaledTerm(i, onBra(term, numQubits)));
    }
    for (std::size_t j = 0; j < in.jumps.size(); ++j) {
        for (const PauliTerm& m : in.jumps[j])
            for (const PauliTerm& n : in.jumps[j])
                terms.push_back(scaledTerm(in.rates[j], termProduct(onBra(m, numQubits), n)));

        const PauliSum decay = adjointTimesItself(in.jumps[j]);
        for (const PauliTerm& term : decay) terms.push_back(scaledTerm(-in.rates[j] / 2, term));
        for (const PauliTerm& term : decay) terms.push_back(scaledTerm(-in.rates[j] / 2, onBra(term, numQubits)));
    }
    return terms;
}

Operator phaseWhereAllAreOne(const oracle::Qubits& targets, Real angle) {
    Vector elements(oracle::dimension(targets.size()), 1);
    elements.back() = std::polar(1.0L, angle);
    return oracle::diagonal(elements, targets);
}

Vector poweredElements(const Inputs& in) {
    return in.exponent == 1.0L ? in.elements : oracle::power(in.elements, in.exponent);
}

}  // namespace

Operator dense(const Inputs& in) { return oracle::dense(in.matrix, in.targets); }
Operator diagonal(const Inputs& in) { return oracle::diagonal(poweredElements(in), in.targets); }

Operator fullState(const Inputs& in) {
    return oracle::diagonal(poweredElements(in), oracle::firstQubits(std::countr_zero(in.elements.size())));
}

Operator s(const Inputs& in) { return oracle::dense(matrices::phase(oracle::pi / 2), in.targets); }
Operator t(const Inputs& in) { return oracle::dense(matrices::phase(oracle::pi / 4), in.targets); }
Operator hadamard(const Inputs& in) { return oracle::dense(matrices::hadamard(), in.targets); }
Operator pauliX(const Inputs& in) { return oracle::dense(matrices::pauli(1), in.targets); }
Operator pauliY(const Inputs& in) { return oracle::dense(matrices::pauli(2), in.targets); }
Operator pauliZ(const Inputs& in) { return oracle::dense(matrices::pauli(3), in.targets); }
Operator swap(const Inputs& in) { return oracle::dense(matrices::swap(), in.targets); }
Operator sqrtSwap(const Inputs& in) { return oracle::dense(matrices::sqrtSwap(), in.targets); }
Operator pauliStr(const Inputs& in) { return oracle::pauliString(in.string); }
Operator pauliSum(const Inputs& in) { return oracle::pauliSum(in.sum); }
Operator rotateX(const Inputs& in) { return oracle::dense(matrices::rotation(in.angle, 1, 0, 0), in.targets); }
Operator rotateY(const Inputs& in) { return oracle::dense(matrices::rotation(in.angle, 0, 1, 0), in.targets); }
Operator rotateZ(const Inputs& in) { return oracle::dense(matrices::rotation(in.angle, 0, 0, 1), in.targets); }

Operator rotateAroundAxis(const Inputs& in) {
    return oracle::dense(matrices::rotation(in.angle, in.axis[0], in.axis[1], in.axis[2]), in.targets);
}

Operator pauliGadget(const Inputs& in) { return oracle::pauliExponential(in.string, -in.angle / 2); }
Operator complexPauliGadget(const Inputs& in) { return oracle::pauliExponential(in.string, -complexAngle(in) / 2.0L); }

Operator phaseGadget(const Inputs& in) {
    return oracle::pauliExponential(oracle::repeatedPauli(3, in.targets), -in.angle / 2);
}

Operator multiQubitNot(const Inputs& in) { return oracle::pauliString(oracle::repeatedPauli(1, in.targets)); }
Operator phaseFlip(const Inputs& in) { return phaseWhereAllAreOne(in.targets, oracle::pi); }
Operator phaseShift(const Inputs& in) { return phaseWhereAllAreOne(in.targets, in.angle); }
Operator projector(const Inputs& in) { return oracle::projector(in.targets, oracle::fromBits(in.outcomes)); }
Operator fourier(const Inputs& in) { return oracle::fourier(in.targets, in.flag); }
Operator sumGadget(const Inputs& in) { return trotter(in, in.sum, in.angle); }
Operator complexSumGadget(const Inputs& in) { return trotter(in, in.sum, complexAngle(in)); }
Operator realTime(const Inputs& in) { return trotter(in, in.sum, -in.angle); }
Operator imaginaryTime(const Inputs& in) { return trotter(in, in.sum, i * in.angle); }

Vector fullFourier(const Inputs& in, State& state) {
    oracle::applyGate(state, oracle::fourier(oracle::firstQubits(state.numQubits), in.flag));
    return {};
}

Vector noisyEvolution(const Inputs& in, State& state) {
    state.amps = trotter(in, lindbladian(in, state.numQubits), -i * in.angle)(state.amps);
    return {};
}

std::mt19937_64 generator(const std::vector<unsigned>& seeds) {
    std::seed_seq sequence(seeds.begin(), seeds.end());
    return std::mt19937_64(sequence);
}

Vector measure(State& state, const oracle::Qubits& qubits, std::mt19937_64& engine) {
    const Real drawn = std::uniform_real_distribution<FLOAT_TYPE>(0, 1)(engine);
    const std::vector<Real> probabilities = oracle::probabilities(state, qubits);
    std::size_t outcome = 0;
    for (Real cumulative = probabilities[0]; cumulative <= drawn && outcome + 1 < probabilities.size();)
        cumulative += probabilities[++outcome];
    return {static_cast<Real>(outcome), oracle::collapse(state, qubits, outcome)};
}

Vector measurementWithProbability(const Inputs& in, State& state) {
    std::mt19937_64 engine = generator({in.seed});
    return measure(state, in.targets, engine);
}

Vector measurement(const Inputs& in, State& state) { return {measurementWithProbability(in, state).front()}; }

Vector forcedMeasurement(const Inputs& in, State& state) {
    return {oracle::collapse(state, in.targets, oracle::fromBits(in.outcomes))};
}

}  // namespace quest::test::model
