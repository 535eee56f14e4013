/** @file
 * Turns the machine's quantum instructions into events, and defined gates into built-in ones.
 *
 * A definition is expanded one level at a time on the agenda, so memory follows its text and not its expansion.
 */
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "circuit/machine.hpp"
#include "circuit/native_gates.hpp"

namespace quest::circuit {

namespace {

/// From this integer power on, multiplying out a small gate's matrix is cheaper than repeating its body.
constexpr double minPowerForMatrix = 16;

/// What one event counts towards the limit on steps, besides the steps that compute its operands.
constexpr int stepsPerEvent = 3;

void checkNumControls(int count) {
    if (count >= maxIndexBits)
        throw CircuitError(Fault::limit, fmt::format("a gate may have at most {} controls", maxIndexBits - 1));
}

/// Gives a gate of a definition's body the call's qubits, controls and direction.
void inherit(Event& inner, const Event& call, bool isInverted) {
    for (int& qubit : inner.qubits) qubit = call.qubits[call.numControls + qubit];
    inner.qubits.insert(inner.qubits.begin(), call.qubits.begin(), call.qubits.begin() + call.numControls);
    inner.numControls += call.numControls;
    checkNumControls(inner.numControls);
    inner.negativeControls = (inner.negativeControls << call.numControls) | call.negativeControls;
    inner.isQuiet = call.isQuiet;
    if (isInverted) raise(inner, {-1});
}

/// A gate's generators on all the lowest qubits, with zeros where its controls do not hold.
std::vector<Generator> widenedGenerators(const Event& gate, std::span<const int> qubits) {
    std::vector<Generator> generators = generatorsOf(gate);
    const auto [targets, controls] = operandsOf(gate, qubits);
    const Index size = powerOfTwo(static_cast<int>(qubits.size()));
    for (Generator& generator : generators) {
        Matrix wide(size * size);
        for (Index row = 0; row < size; row++)
            for (Index k = 0; k < powerOfTwo(targets.size()) && controls.admit(row); k++)
                wide[(row * size) + ((row & ~targets.mask()) | targets.spread(k))] =
                    generator.matrix[(Index{targets.gather(row)} << targets.size()) + k];
        generator.matrix = std::move(wide);
    }
    return generators;
}

}  // namespace

Event& Machine::schedule(Event::Kind kind, Location location) {
    charge(stepsPerEvent);
    if (std::ssize(agenda_) >= program_->limits.variableSize)
        throw InputError(
            fmt::format("one gate's body has more gates than the limit of {}", program_->limits.variableSize));
    Event& event = agenda_.emplace_back();
    event.kind = kind;
    event.location = location;
    return event;
}

void Machine::scheduleFixedGate(const Instruction& instruction) {
    const Gate& gate = program_->gates[instruction.a];
    // A built-in gate outside any definition skips the agenda, and reuses the last event's memory.
    isStopped_ = frames_.empty() && gate.routine < 0 && gate.matrix.empty() && gate.native == nullptr;
    if (isStopped_) {
        charge(stepsPerEvent);
        event_ = {.kind = Event::Kind::gate,
                  .location = instruction.location,
                  .qubits = std::move(event_.qubits),
                  .parameters = std::move(event_.parameters)};
    }
    Event& event = isStopped_ ? event_ : schedule(Event::Kind::gate, instruction.location);
    event.gate = static_cast<int>(instruction.a);
    const auto angles = program_->angles.begin() + instruction.b;
    const auto qubits = program_->qubits.begin() + instruction.c;
    event.parameters.assign(angles, angles + gate.numParameters);
    event.qubits.assign(qubits, qubits + gate.numQubits);
}

void Machine::scheduleGates(const Instruction& instruction) {
    const GateSite& site = program_->sites[instruction.a];
    const Gate& gate = program_->gates[site.gate];
    auto applications = broadcast(std::span(stack_).last(site.numOperands), memory_);
    stack_.resize(stack_.size() - site.numOperands);

    Event call{.kind = Event::Kind::gate, .location = instruction.location, .gate = site.gate};
    call.parameters.resize(gate.numParameters);
    if (tape_ != nullptr) call.nodes.resize(gate.numParameters);
    for (int k = gate.numParameters; k-- > 0;) {
        if (tape_ != nullptr) call.nodes[k] = stack_.back().node;
        call.parameters[k] = toFiniteReal(pop());
    }
    for (std::size_t k = site.modifiers.size(); k-- > 0;) {
        const Modifier modifier = site.modifiers[k];
        if (modifier == Modifier::inverse || modifier == Modifier::power) {
            const Value exponent = modifier == Modifier::power ? pop() : Value::ofReal(-1);
            raise(call, {toFiniteReal(exponent), exponent.node});
        } else {
            checkNumControls(++call.numControls);
            call.negativeControls = (call.negativeControls << 1) | (modifier == Modifier::negativeControl ? 1 : 0);
        }
    }
    // A bare gphase on a register is one phase, and not one for each qubit.
    if (gate.numQubits + call.numControls == 0) applications.resize(1);
    for (std::vector<int>& qubits : applications) {
        qubits.resize(call.numControls + gate.numQubits);
        charge(std::ssize(call.parameters) + std::ssize(call.exponents));
        (schedule(call.kind, call.location) = call).qubits = std::move(qubits);
    }
}

void Machine::scheduleOnEachQubit(const Instruction& instruction) {
    const bool isMeasurement = instruction.opcode == Opcode::measure;
    const Value operand = pop();
    Value bits = Value::ofList({});
    for (std::vector<int>& qubits : broadcast({&operand, 1}, memory_)) {
        Event& event = schedule(isMeasurement ? Event::Kind::measure : Event::Kind::reset, instruction.location);
        event.qubits = std::move(qubits);
        if (!isMeasurement) continue;
        event.measurement = static_cast<int>(outcomes_.size());
        outcomes_.push_back(-1);
        bits.elements.push_back({Kind::measuredBit, 0, event.measurement});
    }
    if (isMeasurement) push(operand.kind == Kind::qubit ? bits.elements[0] : bits);
}

void Machine::scheduleWithOperands(const Instruction& instruction) {
    Event& event = schedule(Event::Kind::snapshot, instruction.location);
    event.number = static_cast<int>(instruction.a);
    if (instruction.opcode == Opcode::snapshot) return;
    const auto qubits = program_->qubits.begin() + instruction.c;
    event.qubits.assign(qubits, qubits + instruction.b);
    event.kind = instruction.opcode == Opcode::channel ? Event::Kind::channel : Event::Kind::preparation;
    if (event.kind == Event::Kind::preparation) event.preparation = program_->preparations[instruction.a].get();
}

/// Each reported bit counts as a new measurement, so it is not drawn unless the program computes with it.
void Machine::scheduleReadoutError(const Instruction& instruction) {
    Event& event = schedule(Event::Kind::readoutError, instruction.location);
    event.number = static_cast<int>(instruction.a);
    event.measurement = static_cast<int>(outcomes_.size());
    std::vector<Value>& bits = stack_.back().elements;
    misreadBits_ = bits;
    for (Value& bit : bits) {
        bit = {Kind::measuredBit, 0, std::ssize(outcomes_)};
        outcomes_.push_back(-1);
    }
}

/// Takes the next event off the agenda. Returns false if that was a defined gate, whose body has taken its place.
bool Machine::takeScheduled(Event& event) {
    event = std::move(agenda_.back());
    agenda_.pop_back();
    if (event.kind != Event::Kind::gate) return true;
    const Gate& gate = program_->gates[event.gate];
    location_ = event.location;
    if (gate.routine < 0) {
        if (!gate.matrix.empty()) event.matrix = gate.matrix;
        event.native = gate.native.get();
        if (event.native != nullptr) checkPowers(event);
        return true;
    }

    const bool isRepetition = event.exponents.empty() || (event.exponents.size() == 1 && event.exponents[0].isWhole());
    const bool isSmall = gate.numQubits <= maxOperationTargets;
    if (!isRepetition && !isSmall)
        throw InputError(fmt::format("a {} power needs a gate of at most {} qubits, but '{}' has {}",
                                     hasTracedExponent(event) ? "differentiated" : "fractional", maxOperationTargets,
                                     gate.name, gate.numQubits));
    const bool isLong = !event.exponents.empty() && std::abs(event.exponents[0].value) >= minPowerForMatrix;
    if (!isRepetition || (isLong && isSmall && noisyGates_ == nullptr)) {
        multiplyBodyOut(event);
        return true;
    }
    expand(event);
    return false;
}

void Machine::expand(Event& call) {
    const Gate& gate = program_->gates[call.gate];
    const double power = call.exponents.empty() ? 1 : call.exponents[0].value;
    if (std::abs(power) * static_cast<double>(gate.expandedSize + 1) >
        1.0 + static_cast<double>(program_->limits.steps))
        throw CircuitError(Fault::limit,
                           fmt::format("this expands to more gates than the limit of {}", program_->limits.steps));
    if (power == 0) return;
    if (noisyGates_ != nullptr && (*noisyGates_)[call.gate] && !call.isQuiet && matrixDepth_ == 0) {
        (schedule(call.kind, call.location) = call).kind = Event::Kind::endOfNoisyGate;
        call.isQuiet = true;
    }
    if (std::abs(power) > 1)
        (schedule(call.kind, call.location) = call).exponents = {{power - std::copysign(1, power)}};

    const auto first = std::ssize(agenda_);
    const std::size_t depth = frames_.size();
    enter(program_->routines[gate.routine]);
    for (int k = 0; k < gate.numParameters; k++) memory_[frames_.back().base + k] = Value::ofReal(call.parameters[k]);
    for (int k = 0; k < std::ssize(call.nodes); k++) memory_[frames_.back().base + k].node = call.nodes[k];
    while (frames_.size() > depth) step();

    const std::span body(agenda_.begin() + first, agenda_.end());
    for (Event& inner : body) inherit(inner, call, power < 0);
    if (power > 0) std::ranges::reverse(body);
}

/// Gives the call the matrix of its gate without the modifiers, and that matrix's generators.
void Machine::multiplyBodyOut(Event& call) {
    if (++matrixDepth_ > program_->limits.nesting)
        throw InputError(fmt::format("powers are nested more deeply than the limit of {}", program_->limits.nesting));
    const int numQubits = program_->gates[call.gate].numQubits;
    std::vector<int> qubits(numQubits);
    std::iota(qubits.begin(), qubits.end(), 0);
    Event event{.kind = Event::Kind::gate,
                .gate = call.gate,
                .qubits = qubits,
                .parameters = call.parameters,
                .nodes = call.nodes};

    BlockMatrix block(Targets::of(lowBits(numQubits)));
    const std::size_t outside = agenda_.size();
    expand(event);
    while (agenda_.size() > outside) {
        if (!takeScheduled(event)) continue;
        charge(powerOfTwo(2 * numQubits) * (1 + std::ssize(event.exponents)));
        block.append(lower(event, qubits));
        if (tape_ == nullptr) continue;
        // Each generator is carried back to the body's start here, and all are carried to its end after the loop.
        for (const auto& [node, matrix] : widenedGenerators(event, qubits))
            call.generators.push_back({node, transformed(matrix, adjoint(matrixOf(block)))});
    }
    matrixDepth_--;
    call.matrix = matrixOf(block);
    for (Generator& generator : call.generators) generator.matrix = transformed(generator.matrix, call.matrix);
}

}  // namespace quest::circuit
