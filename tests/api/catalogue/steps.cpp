#include "api/catalogue/steps.hpp"

#include <algorithm>
#include <catch2/catch.hpp>

#include "api/catalogue/arguments.hpp"

namespace quest::test {

namespace {

bool suits(const Function& function, Style style) {
    switch (style) {
        case Style::unbroken:
            return !function.has(does::read | does::measure | does::overwrite | does::unphysical | does::draw |
                                 takes::otherInput | takes::fullState);
        case Style::physical:
            return !function.has(does::unphysical);
        case Style::unphysical:
            return !function.has(needs::validState | does::measure);
    }
    return false;
}

/// An outcome that is all but impossible, or a state that has all but vanished, would test nothing.
bool isWellConditioned(const Step& step, const oracle::State& after) {
    if (step.function->has(needs::likelyOutcome) && !(step.values.front().real() > 1e-3L)) return false;
    const oracle::Real length = oracle::length(after.amps);
    return length > 0.05L && length < 3;
}

}  // namespace

const Function& functionNamed(std::string_view name) {
    const auto found = std::find_if(catalogue().begin(), catalogue().end(),
                                    [&](const Function& function) { return function.name == name; });
    REQUIRE(found != catalogue().end());
    return *found;
}

Step::Step(const Function& called, Inputs given, oracle::State& state)
    : function(&called), inputs(std::move(given)), values(called.model(inputs, state)) {}

std::string Step::description() const {
    using Catch::Detail::stringify;
    return std::string(function->name) + (function->has(takes::vectors) ? " (vectors)" : "") + ", targets " +
           stringify(inputs.targets) + ", controls " + stringify(inputs.controls) + ", Paulis " +
           stringify(inputs.string);
}

void Step::run(Qureg qureg, const Deployment& operands) const {
    Arguments arguments(*function, inputs, qureg, operands);
    function->call(arguments);
    if (!function->has(does::read | does::measure)) return;

    INFO("the values from " << description());
    requireClose(arguments.results(), values, toleranceFor(qureg));
    if (function->has(takes::otherInput)) requireState(arguments.other, inputs.other);
}

void Circuit::check(Qureg qureg, const Deployment& operands) const {
    INFO(first.numQubits << (first.isDensityMatrix ? "-qubit density matrix, " : "-qubit state vector, ")
                         << (steps.size() == 1 ? steps[0].description() : std::to_string(steps.size()) + " steps"));
    loadOutOfOrder(qureg, first, 0, first.numQubits - 1);
    for (const Step& step : steps) step.run(qureg, operands);
    requireState(qureg, last);
}

Circuit drawCall(const Function& function, int numQubits, bool isDensityMatrix, Random& random, Shape shape) {
    Circuit circuit{drawState(function, numQubits, isDensityMatrix, random), {}, {}};
    circuit.last = circuit.first;
    circuit.steps.emplace_back(function, drawInputs(function, numQubits, isDensityMatrix, random, shape), circuit.last);
    return circuit;
}

Step drawStep(Style style, oracle::State& state, Random& random) {
    for (;;) {
        const Function& function = catalogue()[random.integer(0, static_cast<int>(catalogue().size()) - 1)];
        if (!suits(function, style) || !fits(function, state.numQubits, state.isDensityMatrix)) continue;

        // Most rows are controlled forms, which touch few amplitudes; and a fresh start hides what went before.
        if (function.has(takes::controlList | does::overwrite) && random.integer(0, 3) > 0) continue;

        oracle::State after = state;
        Step step(function, drawInputs(function, state.numQubits, state.isDensityMatrix, random), after);
        if (!isWellConditioned(step, after)) continue;
        state = std::move(after);
        return step;
    }
}

Circuit drawCircuit(Style style, int numQubits, bool isDensityMatrix, int numSteps, Random& random) {
    Circuit circuit;
    circuit.first = style == Style::physical ? random.validState(numQubits, isDensityMatrix)
                                             : random.arbitraryState(numQubits, isDensityMatrix);
    circuit.last = circuit.first;
    for (int k = 0; k < numSteps; ++k) circuit.steps.push_back(drawStep(style, circuit.last, random));
    return circuit;
}

}  // namespace quest::test
