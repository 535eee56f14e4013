/** @file
 * The builder's gates: those of the table, native ones, and those of another circuit.
 */
#include <algorithm>
#include <cmath>

#include "circuit/builder.hpp"
#include "circuit/builder_checks.hpp"

namespace quest::circuit {

namespace {

bool isPlain(const GateModifiers& modifiers) {
    return modifiers.controls.empty() && modifiers.power.expression == 0 && modifiers.power.value == 1;
}

double checkedAngle(double value, std::string_view role = "an angle") {
    if (!std::isfinite(value)) refuseAs(Fault::number, "{} is {}; make it finite", role, value);
    return value;
}

void checkNumControls(std::size_t count) {
    if (count >= maxIndexBits)
        refuseAs(Fault::limit, "the gate has {} controls; give it at most {}", count, maxIndexBits - 1);
}

Gate gateOf(std::string name, NativeGate native, int numParameters) {
    const int numQubits = native.numTargets + native.numSelectors;
    return {.name = std::move(name),
            .numParameters = numParameters,
            .numQubits = numQubits,
            .native = std::make_shared<const NativeGate>(std::move(native))};
}

/// The gates of a program, expanded. It may end by measuring them, but can do nothing else.
std::vector<Event> gatesOf(const Program& source, const InputValues& inputs) {
    const auto refuseAt = [&](const Event& event, std::string_view what) {
        source.sources.fail(event.location,
                            fmt::format("this is {}; give a circuit of gates and terminal measurements alone", what),
                            Fault::method);
    };
    if (!source.channels.empty() || !source.preparations.empty() || !source.snapshots.empty() ||
        !source.readoutErrors.empty())
        refuseAs(Fault::method,
                 "the other circuit has a channel, a readout error, a preparation or a snapshot; give a circuit of "
                 "gates and terminal measurements alone");
    std::vector<Event> gates;
    std::vector<bool> isMeasured(source.numQubits);
    for (Machine machine(source, inputs); machine.next().kind != Event::Kind::finished;) {
        const Event& event = machine.current();
        if (event.kind == Event::Kind::measure) {
            isMeasured[event.qubits[0]] = true;
            continue;
        }
        if (event.kind != Event::Kind::gate)
            refuseAt(event, event.kind == Event::Kind::reset ? "a reset" : "a use of a measurement's outcome");
        if (std::ranges::any_of(event.qubits, [&](int qubit) { return isMeasured[qubit]; }))
            refuseAt(event, "a gate on a measured qubit");
        if (std::ssize(gates) == source.limits.recordedGates)
            refuseAs(Fault::limit, "the other circuit has more gates than the limit of {}", gates.size());
        gates.push_back(event);
    }
    return gates;
}

}  // namespace

void Builder::emitAngle(Angle angle) {
    if (angle.expression != 0) return expressions_.emitAngle(code_, angle.expression, current());
    code_.emitConstant(Value::ofReal(checkedAngle(angle.value)), current());
}

void Builder::addGate(int gate, std::span<const int> qubits, std::span<const Angle> angles,
                      const GateModifiers& modifiers) {
    if (isPlain(modifiers) && std::ranges::none_of(angles, std::identity(), &Angle::expression)) {
        checkQubits(qubits);
        std::array<double, maxTableAngles> values{};
        std::ranges::transform(angles, values.begin(), [](Angle angle) { return checkedAngle(angle.value); });
        code_.emitFixedGate(gate, std::span(values).first(angles.size()), qubits, current());
        numInstructions_++;
        return;
    }
    checkNumControls(modifiers.controls.size());
    std::vector<int> joined;
    if (!modifiers.controls.empty()) {
        joined.assign(modifiers.controls.begin(), modifiers.controls.end());
        joined.insert(joined.end(), qubits.begin(), qubits.end());
        qubits = joined;
    }
    checkQubits(qubits);

    GateSite site{gate, static_cast<int>(qubits.size())};
    for (std::size_t k = 0; k < modifiers.controls.size(); k++) {
        const int state = modifiers.states.empty() ? 1 : modifiers.states[k];
        if (state != 0 && state != 1)
            refuseAs(Fault::operand, "the state of control {} is {}; make it 0 or 1", k, state);
        site.modifiers.push_back(state == 1 ? Modifier::control : Modifier::negativeControl);
    }
    if (const Angle power = modifiers.power; power.expression != 0 || checkedAngle(power.value, "the power") != 1) {
        site.modifiers.push_back(Modifier::power);
        emitAngle(power);
    }
    for (const Angle angle : angles) emitAngle(angle);
    for (const int qubit : qubits) code_.emitConstant(Value::ofQubit(qubit), current());
    code_.emitGate(std::move(site), current(), false);
    numInstructions_++;
}

void Builder::addMatrices(NativeGate::Kind kind, std::string name, std::span<const int> targets,
                          std::span<const int> selectors, const NativeComplex* elements,
                          const GateModifiers& modifiers) {
    if (targets.empty()) refuseAs(Fault::operand, "the number of targets is 0; give at least one");
    std::vector<int> qubits(targets.begin(), targets.end());
    qubits.insert(qubits.end(), selectors.begin(), selectors.end());
    checkQubits(qubits);

    const bool isDiagonal = kind == NativeGate::Kind::diagonal;
    const Angle power = modifiers.power;
    if (!isDiagonal && targets.size() > maxOperationTargets && power.expression == 0 &&
        checkedAngle(power.value, "the power") != std::trunc(power.value))
        refuseAs(Fault::limit,
                 "the fractional power {} needs a matrix of at most {} qubits, but this has {}; give the matrix of "
                 "that power itself",
                 power.value, maxOperationTargets, targets.size());
    NativeGate native{kind, static_cast<int>(targets.size()), static_cast<int>(selectors.size()),
                      copiedElements(elements, qubits.size() + (isDiagonal ? 0 : targets.size()))};
    if (isDiagonal)
        checkPhases(native.elements);
    else
        checkUnitaries(native.elements, powerOfTwo(native.numTargets));
    addGate(code_.addGate(gateOf(std::move(name), std::move(native), 0)), qubits, {}, modifiers);
}

void Builder::addPauliRotation(const char* paulis, std::span<const int> qubits, Angle angle,
                               const GateModifiers& modifiers) {
    if (paulis == nullptr && !qubits.empty())
        refuseAs(Fault::operand, "the Pauli letters are a null pointer; give one for each qubit");
    NativeGate native{.kind = NativeGate::Kind::pauliRotation, .numTargets = static_cast<int>(qubits.size())};
    for (std::size_t k = 0; k < qubits.size(); k++) {
        if (paulis[k] == '\0')
            refuseAs(Fault::operand, "there are {} Pauli letters for {} qubits; give one for each", k, qubits.size());
        if (std::string_view("IXYZ").find(paulis[k]) == std::string_view::npos)
            refuseAs(Fault::operand, "Pauli letter {} is {}; use I, X, Y or Z", k,
                     paulis[k] >= ' ' && paulis[k] <= '~' ? fmt::format("'{}'", paulis[k]) : "not printable");
        native.paulis.push_back(paulis[k]);
    }
    addRotation(std::move(native), qubits, angle, modifiers);
}

void Builder::addExcitation(std::span<const int> qubits, Angle angle, const GateModifiers& modifiers) {
    if (qubits.size() != 2 && qubits.size() != 4)
        refuseAs(Fault::operand, "the excitation has {} qubits; give 2 for a single one or 4 for a double one",
                 qubits.size());
    addRotation({.kind = NativeGate::Kind::excitation, .numTargets = static_cast<int>(qubits.size())}, qubits, angle,
                modifiers);
}

/// Rotations of one kind share an entry of Program::gates, which keeps the matching of noise rules short.
void Builder::addRotation(NativeGate native, std::span<const int> qubits, Angle angle, const GateModifiers& modifiers) {
    const bool isPauli = native.kind == NativeGate::Kind::pauliRotation;
    const char* const excitation = native.numTargets == 2 ? "single_excitation" : "double_excitation";
    std::string key = isPauli ? native.paulis : excitation;
    if (const auto found = gateOfRotation_.find(key); found != gateOfRotation_.end())
        return addGate(found->second, qubits, {&angle, 1}, modifiers);
    const int gate = code_.addGate(gateOf(isPauli ? "pauli_rotation" : excitation, std::move(native), 1));
    addGate(gate, qubits, {&angle, 1}, modifiers);
    // This comes last, since a refusal does not undo it.
    gateOfRotation_.emplace(std::move(key), gate);
}

void Builder::addGatesOf(const Program& source, const InputValues& inputs, std::span<const int> qubits,
                         bool isInverse) {
    checkQubits(qubits);
    std::vector<Event> events;
    try {
        events = gatesOf(source, inputs);
    } catch (const SourceError& error) {
        refuseAs(error.fault(), "the other circuit cannot be added: {}", error.what());
    }
    if (isInverse) std::ranges::reverse(events);

    std::vector<int> copyOfGate(source.gates.size(), -1);
    for (Event& event : events) {
        const Gate& gate = source.gates[event.gate];
        int position = event.gate;
        if (gate.native) {
            if (copyOfGate[event.gate] < 0) copyOfGate[event.gate] = code_.addGate(gate);
            position = copyOfGate[event.gate];
        } else if (!event.matrix.empty()) {
            position = code_.addGate({.name = gate.name, .numQubits = gate.numQubits, .matrix = event.matrix});
            event.parameters.clear();
        }
        if (isInverse) raise(event, {-1});
        for (int& qubit : event.qubits) qubit = qubits[qubit];
        addEvent(event, position);
    }
}

void Builder::addEvent(const Event& event, int gate) {
    GateSite site{gate, static_cast<int>(event.qubits.size())};
    for (int k = 0; k < event.numControls; k++)
        site.modifiers.push_back(hasBit(event.negativeControls, k) ? Modifier::negativeControl : Modifier::control);
    for (std::size_t k = event.exponents.size(); k-- > 0;) {
        site.modifiers.push_back(Modifier::power);
        emitAngle({event.exponents[k].value});
    }
    for (const double parameter : event.parameters) emitAngle({parameter});
    for (const int qubit : event.qubits) code_.emitConstant(Value::ofQubit(qubit), current());
    const bool mayBeFixed = site.modifiers.empty();
    code_.emitGate(std::move(site), current(), mayBeFixed);
    numInstructions_++;
}

}  // namespace quest::circuit
