#include "simulate/batches/trace.hpp"

#include <algorithm>

#include "simulate/batches/rotations.hpp"
#include "simulate/run.hpp"

namespace quest::circuit {

namespace {

/// No device's runner takes more than these, so a larger circuit is not worth lowering.
constexpr int maxQubits = 24;
constexpr std::size_t maxGates = 1 << 18;
constexpr std::int64_t maxVariables = 1 << 20;

/// Whether conversion to the type can change a real number, and yet leave it its node.
bool mayRound(Kind kind, std::uint32_t width) {
    constexpr std::uint32_t floatBits = 32;
    const bool isNarrow = width != 0 && width <= floatBits;
    return kind == Kind::angle || kind == Kind::duration || ((kind == Kind::real || kind == Kind::complex) && isNarrow);
}

bool hasRoundingCell(const Memory& memory) {
    for (std::int64_t address = 0; address < memory.size(); address++)
        if (mayRound(memory[address].kind, memory[address].width)) return true;
    return false;
}

/// A tape does not see conversions, so every type that the program could convert to must keep a number as it is.
bool hasRoundingType(const Program& program) {
    const auto rounds = [](const Type& type) { return mayRound(type.kind, type.width); };
    return std::ranges::any_of(program.types, rounds) || std::ranges::any_of(program.inputs, rounds, &Input::type) ||
           hasRoundingCell(program.globals) || std::ranges::any_of(program.routines, hasRoundingCell, &Routine::frame);
}

}  // namespace

std::optional<Trace> traceForBatch(const Program& program, const Variables& variables, InputValues inputs,
                                   RunOptions options) try {
    if (variables.size() > maxVariables || hasRoundingType(program)) return std::nullopt;
    if (bindProgram(program, inputs, options).noise.affectsGates()) return std::nullopt;
    FormulaTape tape(static_cast<int>(variables.size()));
    variables.trace(inputs);
    const Recording recording = record(program, inputs, &tape);
    if (recording.obstacle || !recording.preparations.empty()) return std::nullopt;

    options.method = Method::trajectories;
    options.statePath.clear();
    Trace trace{{}, makePlan(program, recording.dryRun, options), recording.dryRun.numGates};
    if (trace.plan.numQubits > maxQubits) return std::nullopt;
    BatchCircuit& circuit = trace.circuit;
    circuit.numQubits = trace.plan.numQubits;
    circuit.numVariables = static_cast<int>(variables.size());
    circuit.formulas = tape.steps();
    circuit.observables.push_back(placedObservable(trace.plan, options));
    for (const Event& gate : recording.gates) {
        appendBatchGates(gate, trace.plan.places, tape, circuit.gates);
        if (circuit.gates.size() > maxGates) return std::nullopt;
    }
    return trace;
} catch (const NotBatchable&) {
    return std::nullopt;
} catch (const InputError&) {
    return std::nullopt;  // If the fault is real, running the sets one by one reports it.
}

}  // namespace quest::circuit
