#include "support/batches.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <numeric>

#include "core/base/philox.hpp"
#include "core/operations/channels.hpp"
#include "support/operations.hpp"

namespace quest::test {

namespace {

using Kind = FormulaStep::Kind;

double randomDouble(Random& random, double lowest, double highest) {
    return static_cast<double>(random.real(lowest, highest));
}

Mask randomMask(Random& random, int numQubits) { return random.integer(0, static_cast<int>(lowBits(numQubits))); }

void addFormulas(Random& random, BatchCircuit& circuit) {
    const auto variable = [&] { return random.integer(0, circuit.numVariables - 1); };
    const auto add = [&](FormulaStep step) {
        circuit.formulas.push_back(step);
        return circuit.numVariables + static_cast<int>(circuit.formulas.size()) - 1;
    };
    const int fraction = add({Kind::affine, add({Kind::sin, variable()}), 0, 0.3, 0.5});
    const int negative = add({Kind::subtract, add({Kind::cos, variable()}), add({Kind::constant, 0, 0, 1, 2})});
    for (const Kind kind : {Kind::tan, Kind::arcsin, Kind::arccos, Kind::arctan, Kind::exp, Kind::log, Kind::sqrt})
        add({kind, fraction});
    add({Kind::power, add({Kind::abs, negative}), fraction});
    add({Kind::power, negative, add({Kind::constant, 0, 0, 1, 2})});
    for (const Kind kind : {Kind::add, Kind::multiply, Kind::divide}) add({kind, variable(), negative});
    add({Kind::multiply, fraction, fraction});
}

bool isUnitary(const Operation& operation, Random& random, int numQubits) {
    const oracle::Vector image = afterOperation(operation, random.unitVector(oracle::dimension(numQubits)));
    return std::abs(oracle::length(image) - 1) < 20 * std::numeric_limits<Real>::epsilon();
}

Operation randomFixed(Random& random, int numQubits) {
    const oracle::Qubits order = shuffled(random, lowBits(numQubits));
    const int choice = numQubits == 1 ? 9 : random.integer(0, 9);
    const Mask third = numQubits > 2 && random.integer(0, 3) == 0 ? bit(order[2]) : 0;
    if (choice == 0) return Operation::swap(order[0], order[1], Controls::allOnes(third));
    if (choice <= 3) {
        const Mask controls = bit(order[1]) | third;
        return Operation::dense({order[0]}, {0, 1, 1, 0}, {controls, choice == 1 ? third : controls});
    }
    while (true) {
        Operation operation = randomOperation(random, numQubits, lowBits(numQubits), numQubits);
        if (isUnitary(operation, random, numQubits)) return operation;
    }
}

VariableRotation randomRotation(Random& random, const BatchCircuit& circuit, int qubit) {
    VariableRotation rotation;
    const int code = random.integer(1, 3);
    rotation.string = {code == 3 ? 0 : bit(qubit), code == 1 ? 0 : bit(qubit)};
    const int shape = random.integer(0, 9);
    if (shape <= 1) rotation.string = {randomMask(random, circuit.numQubits), randomMask(random, circuit.numQubits)};
    if (shape == 2) rotation.string = {0, random.integer(0, 1) == 0 ? 0 : randomMask(random, circuit.numQubits)};
    if (random.integer(0, 3) == 0) {
        const Mask chosen = random.integer(0, 1) == 0 ? bit(random.integer(0, circuit.numQubits - 1))
                                                      : randomMask(random, circuit.numQubits);
        const Mask controls = chosen & ~(rotation.string.x | rotation.string.z);
        rotation.controls = {controls, controls & randomMask(random, circuit.numQubits)};
    }
    const int numNumbers = circuit.numVariables + static_cast<int>(circuit.formulas.size());
    rotation.number = random.integer(0, (random.integer(0, 1) == 0 ? circuit.numVariables : numNumbers) - 1);
    if (random.integer(0, 1) == 0) return rotation;
    rotation.scale = randomDouble(random, -2, 2);
    rotation.offset = randomDouble(random, -2, 2);
    return rotation;
}

std::vector<PauliTerm> randomObservable(Random& random, int numQubits) {
    std::vector<PauliTerm> terms;
    Mask x = 0;
    for (int k = random.integer(1, 8); k > 0; k--) {
        if (random.integer(0, 1) == 0) x = randomMask(random, numQubits);
        terms.push_back({{x, randomMask(random, numQubits)}, static_cast<Real>(random.real(-1, 1))});
    }
    return terms;
}

std::vector<double> partsOf(const oracle::Vector& amps) {
    std::vector<double> parts;
    for (const oracle::Complex amp : amps)
        parts.insert(parts.end(), {static_cast<double>(amp.real()), static_cast<double>(amp.imag())});
    return parts;
}

/// A number with a tiny imaginary part, which carries its derivative through any analytic function.
using Dual = oracle::Complex;
constexpr oracle::Real dualStep = 1e-40L;

Dual powerOf(Dual base, Dual exponent) {
    const oracle::Real value = std::pow(base.real(), exponent.real());
    oracle::Real slope = 0;
    if (base.imag() != 0) slope += base.imag() * exponent.real() * std::pow(base.real(), exponent.real() - 1);
    if (exponent.imag() != 0) slope += exponent.imag() * value * std::log(base.real());
    return {value, slope};
}

Dual valueOf(const FormulaStep& step, Dual a, Dual b) {
    switch (step.kind) {
        case Kind::constant:
            return step.offset;
        case Kind::affine:
            return (Dual(step.scale) * a) + Dual(step.offset);
        case Kind::add:
            return a + b;
        case Kind::subtract:
            return a - b;
        case Kind::multiply:
            return a * b;
        case Kind::divide:
            return a / b;
        case Kind::power:
            return powerOf(a, b);
        case Kind::abs:
            return a.real() < 0 ? -a : a;
        case Kind::sin:
            return std::sin(a);
        case Kind::cos:
            return std::cos(a);
        case Kind::tan:
            return std::tan(a);
        case Kind::arcsin:
            return std::asin(a);
        case Kind::arccos:
            return std::acos(a);
        case Kind::arctan:
            return std::atan(a);
        case Kind::exp:
            return std::exp(a);
        case Kind::log:
            return std::log(a);
        case Kind::sqrt:
            return std::sqrt(a);
    }
    return 0;
}

/// The imaginary parts are `dualStep` times the derivatives by the given variable, if there is such a variable.
oracle::Vector numbersOf(const BatchCircuit& circuit, const double* values, int variable) {
    oracle::Vector numbers;
    for (int k = 0; k < circuit.numVariables; k++) numbers.emplace_back(values[k], k == variable ? dualStep : 0);
    for (const FormulaStep& step : circuit.formulas)
        numbers.push_back(step.kind == Kind::constant ? Dual(step.offset)
                                                      : valueOf(step, numbers.at(step.first), numbers.at(step.second)));
    return numbers;
}

oracle::Vector afterString(PauliMasks string, const oracle::Vector& amps) {
    return afterOperation(Operation::pauli(string, 0, 1), amps);
}

/// With `isDerivative`, applies the derivative of the rotation by its angle.
oracle::Vector afterGate(const BatchGate& gate, const oracle::Vector& numbers, oracle::Vector amps, bool isDerivative) {
    if (!gate.isVariable) return afterOperation(gate.fixed, amps);
    const VariableRotation& rotation = gate.rotation;
    const oracle::Real half = ((rotation.scale * numbers.at(rotation.number).real()) + rotation.offset) / 2;
    const oracle::Real stay = isDerivative ? -std::sin(half) / 2 : std::cos(half);
    const oracle::Real cross = isDerivative ? std::cos(half) / 2 : std::sin(half);
    const oracle::Vector flipped = afterString(rotation.string, amps);
    for (std::size_t k = 0; k < amps.size(); k++) {
        if (rotation.controls.admit(k))
            amps[k] = (stay * amps[k]) - (oracle::i * cross * flipped[k]);
        else if (isDerivative)
            amps[k] = 0;
    }
    return amps;
}

/// The rotation of a density matrix's column qubits that goes with one of its rows. The oracle finds its direction from
/// the definition: the two rotations must take a basis state to conjugate states.
VariableRotation rotationOfColumns(VariableRotation rotation, int numQubits) {
    const auto rotatedBy = [&](double angle) {
        return afterGate({true, {rotation.string, {}, 0, 0, angle}, {}}, {0},
                         oracle::basisVector(oracle::dimension(numQubits), 0), false);
    };
    oracle::Vector conjugate = rotatedBy(1);
    for (oracle::Complex& amplitude : conjugate) amplitude = std::conj(amplitude);
    const auto overlapAt = [&](double angle) { return oracle::innerProduct(conjugate, rotatedBy(angle)).real(); };
    if (overlapAt(-1) > overlapAt(1)) {
        rotation.scale = -rotation.scale;
        rotation.offset = -rotation.offset;
    }
    for (Mask* qubits : {&rotation.string.x, &rotation.string.z, &rotation.controls.mask, &rotation.controls.values})
        *qubits <<= numQubits;
    return rotation;
}

}  // namespace

BatchCircuit randomBatchCircuit(Random& random, int numQubits, int numGates) {
    BatchCircuit circuit;
    circuit.numQubits = numQubits;
    circuit.numVariables = random.integer(1, 6);
    addFormulas(random, circuit);

    // Most amplitudes of the zero state are 0, which would hide mistakes. Some circuits must start there all the same.
    if (random.integer(0, 3) != 0)
        for (int qubit = 0; qubit < numQubits; qubit++)
            circuit.gates.push_back({true, {{bit(qubit), bit(qubit)}, {}, 0, 0.25, randomDouble(random, 1, 2)}, {}});

    int qubit = 0;
    for (int k = 0; k < numGates; k++) {
        if (random.integer(0, 1) == 0) qubit = random.integer(0, numQubits - 1);
        if (random.integer(0, 1) == 0)
            circuit.gates.push_back({true, randomRotation(random, circuit, qubit), {}});
        else
            circuit.gates.push_back({false, {}, randomFixed(random, numQubits)});
    }

    circuit.observables = {randomObservable(random, numQubits)};
    return circuit;
}

std::vector<double> randomBatchValues(Random& random, const BatchCircuit& circuit, Index numMembers) {
    std::vector<double> values(numMembers * circuit.numVariables);
    for (double& value : values) value = randomDouble(random, -3, 3);
    return values;
}

MemberResult expectedMember(const BatchCircuit& circuit, const double* values, oracle::Vector initial,
                            const double* weights) {
    const oracle::Vector numbers = numbersOf(circuit, values, -1);
    if (initial.empty()) initial = oracle::basisVector(oracle::dimension(circuit.numQubits), 0);
    oracle::Vector state = initial;
    for (const BatchGate& gate : circuit.gates) state = afterGate(gate, numbers, state, false);

    // A density matrix's energy is its inner product with the observable times the identity.
    oracle::Vector source = state;
    const std::size_t numRows = oracle::dimension(circuit.numQubits / 2);
    if (circuit.isDensityMatrix)
        for (std::size_t k = 0; k < source.size(); k++) source[k] = k % numRows == k / numRows ? 1 : 0;
    MemberResult result;
    result.state = state;
    oracle::Vector image(state.size());
    for (std::size_t k = 0; k < circuit.observables.size(); k++) {
        oracle::Vector own(state.size());
        for (const PauliTerm& term : circuit.observables[k])
            own = oracle::weightedSum(1, own, term.weight.real(), afterString(term.string, source));
        result.energies.push_back(static_cast<double>(oracle::innerProduct(state, own).real()));
        image = oracle::weightedSum(1, image, weights == nullptr ? 1 : weights[k], own);
    }
    result.energy = static_cast<double>(oracle::innerProduct(state, image).real());

    // The product rule carries the state's derivative forwards, so this shares no method with the adjoint pass.
    for (int variable = 0; variable < circuit.numVariables; variable++) {
        const oracle::Vector duals = numbersOf(circuit, values, variable);
        oracle::Vector derivative(state.size());
        state = initial;
        for (const BatchGate& gate : circuit.gates) {
            derivative = afterGate(gate, numbers, derivative, false);
            const oracle::Real slope =
                gate.isVariable ? gate.rotation.scale * duals.at(gate.rotation.number).imag() / dualStep : 0;
            if (slope != 0)
                derivative = oracle::weightedSum(1, derivative, slope, afterGate(gate, numbers, state, true));
            state = afterGate(gate, numbers, state, false);
        }
        result.gradient.push_back(
            static_cast<double>((circuit.isDensityMatrix ? 1 : 2) * oracle::innerProduct(derivative, image).real()));
    }
    return result;
}

BatchCircuit randomDensityBatchCircuit(Random& random, int numQubits, int numGates) {
    const BatchCircuit pure = randomBatchCircuit(random, numQubits, numGates);
    BatchCircuit circuit = pure;
    circuit.numQubits *= 2;
    circuit.isDensityMatrix = true;
    circuit.gates.clear();
    for (BatchGate gate : pure.gates) {
        circuit.gates.push_back(gate);
        if (gate.isVariable)
            gate.rotation = rotationOfColumns(gate.rotation, numQubits);
        else
            gate.fixed = shifted(conjugated(gate.fixed), numQubits);
        circuit.gates.push_back(gate);
        if (random.integer(0, 3) != 0) continue;

        const oracle::Qubits qubits = random.qubits(random.integer(1, std::min(numQubits, 2)), numQubits);
        const std::size_t size = oracle::dimension(qubits.size());
        std::vector<std::vector<Complex>> operators(1, std::vector<Complex>(size * size));
        for (std::size_t k = 0; k < size; k++) operators[0][k * (size + 1)] = std::sqrt(Real{0.96});
        for (const oracle::Matrix& rows : random.krausOperators(size, 2)) {
            std::vector<Complex>& kraus = operators.emplace_back();
            for (const oracle::Vector& row : rows)
                for (const oracle::Complex element : row) kraus.emplace_back(element / 5.0L);
        }
        const Targets targets(qubits.data(), static_cast<int>(qubits.size()));
        circuit.gates.push_back({.fixed = channels::kraus(targets, operators, numQubits)});
    }
    return circuit;
}

void checkBatchResults(const MakeBatchRunner& makeRunner, Random& random, BatchCircuit circuit, Index numMembers,
                       bool hasInitialStates) {
    constexpr Index numSamples = 21;
    const int numQubits = circuit.numQubits / (circuit.isDensityMatrix ? 2 : 1);
    for (int k = random.integer(0, 1) == 0 ? 2 : 40; k > 0; k--)
        circuit.observables.push_back(k == 2 ? std::vector<PauliTerm>() : randomObservable(random, numQubits));
    const std::vector<double> values = randomBatchValues(random, circuit, numMembers);
    std::vector<double> weights(numMembers * circuit.observables.size());
    for (double& weight : weights) weight = randomDouble(random, -1, 1);
    std::vector<std::uint64_t> keys(numMembers);
    std::iota(keys.begin(), keys.end(), random.integer(0, 1000));
    oracle::Vector initial;
    std::vector<double> initialParts;
    for (Index member = 0; hasInitialStates && member < numMembers; member++) {
        initial = random.validState(numQubits, circuit.isDensityMatrix).amps;
        const std::vector<double> parts = partsOf(initial);
        initialParts.insert(initialParts.end(), parts.begin(), parts.end());
    }
    const MemberResult expected = expectedMember(circuit, values.data() + ((numMembers - 1) * circuit.numVariables),
                                                 initial, &*(weights.end() - std::ssize(circuit.observables)));

    const oracle::Qubits measured = random.qubits(random.integer(0, numQubits), numQubits);
    std::vector<double> probabilities(oracle::dimension(measured.size()));
    std::vector<oracle::Real> totals;
    for (std::size_t k = 0; k < oracle::dimension(numQubits); k++) {
        const oracle::Real population =
            circuit.isDensityMatrix ? expected.state[k | (k << numQubits)].real() : std::norm(expected.state[k]);
        std::size_t outcome = 0;
        for (std::size_t j = 0; j < measured.size(); j++) outcome |= ((k >> measured[j]) & 1) << j;
        probabilities[outcome] += static_cast<double>(population);
        totals.push_back((k == 0 ? 0 : totals.back()) + std::max(population, 0.0L));
    }
    std::vector<Index> samples(numSamples);
    for (Index k = 0; k < numSamples; k++)
        samples[k] =
            std::ranges::upper_bound(totals, totals.back() * toUniform(philox(keys.back(), 0, k).low)) - totals.begin();

    const auto requireLastRow = [](const std::vector<double>& rows, const std::vector<double>& wanted) {
        const double margin = std::max<double>(1e-12, 300 * std::numeric_limits<Real>::epsilon());
        REQUIRE_THAT(std::vector<double>(rows.end() - std::ssize(wanted), rows.end()),
                     Catch::Approx(wanted).margin(margin).epsilon(margin));
    };
    for (const bool wantsGradients : {false, true}) {
        CAPTURE(wantsGradients, hasInitialStates);
        BatchSpec spec{.hasInitialStates = hasInitialStates, .wantsGradients = true};
        if (!wantsGradients) spec = {Precision::fp64, true, hasInitialStates, false, true, true, measured, numSamples};
        const std::unique_ptr<BatchRunner> runner = makeRunner(circuit, spec);
        REQUIRE(runner != nullptr);
        const auto rowsOf = [&](std::size_t length) { return std::vector<double>(numMembers * length, NAN); };
        std::vector<double> energies = rowsOf(circuit.observables.size());
        std::vector<double> gradients = rowsOf(circuit.numVariables);
        std::vector<double> states = rowsOf(2 * expected.state.size());
        std::vector<double> found = rowsOf(probabilities.size());
        std::vector<Index> drawn(numMembers * numSamples, -1);
        BatchArrays arrays{numMembers, false, values.data(), hasInitialStates ? initialParts.data() : nullptr};
        arrays.energies = energies.data();
        if (wantsGradients) {
            arrays.weights = weights.data();
            arrays.gradients = gradients.data();
        } else {
            arrays.sampleKeys = keys.data();
            arrays.states = states.data();
            arrays.probabilities = found.data();
            arrays.samples = drawn.data();
        }
        REQUIRE(runner->run(arrays).empty());
        requireLastRow(energies, expected.energies);
        if (wantsGradients) {
            requireLastRow(gradients, expected.gradient);
            continue;
        }
        requireLastRow(states, partsOf(expected.state));
        requireLastRow(found, probabilities);
        REQUIRE(std::vector<Index>(drawn.end() - numSamples, drawn.end()) == samples);
    }
}

}  // namespace quest::test
