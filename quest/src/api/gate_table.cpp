/** @file
 * The built-in gates by number, and the limits that a front end needs to know before it writes a circuit.
 */
#include "core/operations/gate_table.hpp"

#include <numeric>

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/handles.hpp"
#include "circuit/channel.hpp"
#include "circuit/event.hpp"
#include "circuit/operands.hpp"
#include "core/base/checks.hpp"
#include "quest/include/bindings.h"
#include "simulate/options.hpp"

using namespace quest;

namespace {

/// The table has one `U` for each version of OpenQASM. They take the same operands, so version 3's is left out.
int numGateNames() { return static_cast<int>(builtinGates().size()) - 1; }

int positionOf(int index) {
    static const int skipped = findVersion3U();
    checkAlways(index >= 0 && index < numGateNames(), "The gate's index must be from 0 to {}, but is {}.",
                numGateNames() - 1, index);
    return index < skipped ? index : index + 1;
}

/// A gate's matrix adds angles, and multiplies them by a power. An overflow there would fill the state with NaN.
double checkMagnitude(double value, const char* name) {
    constexpr double largest = 1e300;
    checkAlways(std::abs(value) <= largest, "The {} is {}. Make it finite, with a magnitude of at most {}.", name,
                value, largest);
    return value;
}

Operation lowerChecked(const Register& state, int index, const int* qubits, const double* angles,
                       const CircuitModifiers& modifiers) {
    static const auto places = [] {
        std::array<int, maxIndexBits> identity{};
        std::iota(identity.begin(), identity.end(), 0);
        return identity;
    }();
    // Each thread reuses one event, since to allocate its lists would take as long as the rest of the call.
    thread_local circuit::Event event;
    event.gate = positionOf(index);
    const BuiltinGate& gate = builtinGates()[event.gate];
    const Mask targets = gate.numQubits() == 0 ? 0 : api::checkTargets(state, qubits, gate.numQubits());
    const Controls controls =
        api::checkControls(state, {modifiers.controls, modifiers.states, modifiers.numControls}, targets);
    checkAlways(modifiers.power.expr == 0, "The power is an expression, which only a circuit has. Make it a constant.");

    event.qubits.assign(qubits, qubits + gate.numQubits());
    event.parameters.clear();
    for (int k = 0; k < gate.numParameters; k++)
        event.parameters.push_back(checkMagnitude(api::nonNull(angles, "angles")[k], "angle"));
    event.exponents.clear();
    raise(event, {checkMagnitude(modifiers.power.value, "power")});
    Operation operation = lower(event, places);
    operation.controls = {operation.controls.mask | controls.mask, operation.controls.values | controls.values};
    return operation;
}

}  // namespace

int getQuESTNumGates() { return numGateNames(); }

QuESTGateInfo getQuESTGateInfo(int index) {
    return api::call(__func__, [&] {
        const BuiltinGate& gate = builtinGates()[positionOf(index)];
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals, so they end in a null.
        return QuESTGateInfo{gate.name.data(), gate.numParameters, gate.numControls, gate.numTargets};
    });
}

void applyQuESTGate(Qureg qureg, int gate, const int* qubits, const double* angles, const CircuitModifiers* modifiers) {
    api::call(__func__, [&] {
        // Up to this size, applying a gate takes no longer than queueing it.
        constexpr int maxDirectQubits = 8;
        constexpr CircuitModifiers none{.controls = nullptr, .states = nullptr, .numControls = 0, .power = {1, 0}};
        const api::Locked state(qureg);
        Operation operation = lowerChecked(*state, gate, qubits, angles, modifiers == nullptr ? none : *modifiers);
        if (state->spec().numVectorQubits() <= maxDirectQubits)
            state->apply(std::move(operation));
        else
            state->fuse([&] { state->apply(std::move(operation)); });
    });
}

CircuitLimits getCircuitLimits() {
    return {
        circuit::RunOptions::maxShots, circuit::Limits().qubits, circuit::maxMatrixQubits, circuit::maxKrausWidth, {}};
}
