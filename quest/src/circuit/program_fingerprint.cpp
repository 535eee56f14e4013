/** @file
 * The hash by which ranks check that they were given one program.
 */
#include "circuit/channel.hpp"
#include "circuit/program.hpp"
#include "core/base/fingerprint.hpp"

namespace quest::circuit {

namespace {

template <typename List>
void addAll(Fingerprint& print, const List& list) {
    print.add(list.size());
    for (const auto& element : list) print.add(element);
}

void addValue(Fingerprint& print, const Value& value) {
    print.add(value.kind, value.width, value.integer, value.number.real(), value.elements.size());
    for (const Value& element : value.elements) addValue(print, element);
}

void addGate(Fingerprint& print, const Gate& gate) {
    if (!gate.native) return;
    print.add(gate.name, gate.native->kind, gate.native->numTargets, gate.native->numSelectors, gate.native->paulis);
    addAll(print, gate.native->elements);
}

void addSnapshot(Fingerprint& print, const SnapshotRequest& request) {
    print.add(request.kind, request.mode, request.hasIndices);
    addAll(print, request.qubits);
    addAll(print, request.indices);
    for (const auto& sum : request.observables) {
        print.add(sum->paulis);
        addAll(print, sum->starts);
        addAll(print, sum->qubits);
        for (const NativeComplex weight : sum->weights) print.add(weight.real());
    }
}

}  // namespace

std::uint64_t fingerprintOf(const Program& program) {
    if (program.sources.hasText()) return program.sources.fingerprint();
    Fingerprint print;
    print.add(program.numQubits);
    for (const Instruction& step : program.code) print.add(step.opcode, step.a, step.b, step.c);
    for (const Value& constant : program.constants) addValue(print, constant);
    for (const Type& type : program.types) print.add(type.kind, type.width);
    for (std::int64_t cell = 0; cell < program.globals.size(); cell++) addValue(print, program.globals[cell]);
    for (const BitRegister& bits : program.registers) print.add(bits.address, bits.size);
    addAll(print, program.angles);
    addAll(print, program.qubits);
    for (const GateSite& site : program.sites) addAll(print.add(site.gate), site.modifiers);
    for (const Gate& gate : program.gates) addGate(print, gate);
    for (const auto& channel : program.channels) channel->addTo(print);
    for (const auto& state : program.preparations) addAll(print.add(state->isDensityMatrix), state->elements);
    for (const auto& error : program.readoutErrors) addAll(print, error->probabilities);
    for (const SnapshotRequest& request : program.snapshots) addSnapshot(print, request);
    return print.value();
}

}  // namespace quest::circuit
