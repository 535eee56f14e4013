#include "simulate/batches/task.hpp"

#include <algorithm>

#include "core/backend/batch.hpp"
#include "simulate/run.hpp"

namespace quest::circuit {

namespace {

Program startingFrom(Program program, std::shared_ptr<const Preparation> state) {
    for (Instruction& instruction : program.code)
        if (instruction.opcode >= Opcode::jump && instruction.opcode <= Opcode::iterate) instruction.b++;
    for (Routine& routine : program.routines) routine.entry++;
    const Instruction preparation{.opcode = Opcode::preparation,
                                  .location = program.code.front().location,
                                  .a = static_cast<std::uint32_t>(program.preparations.size()),
                                  .b = static_cast<std::uint32_t>(program.numQubits),
                                  .c = static_cast<std::uint32_t>(program.qubits.size())};
    program.code.insert(program.code.begin(), preparation);
    program.preparations.push_back(std::move(state));
    for (int qubit = 0; qubit < program.numQubits; qubit++) program.qubits.push_back(qubit);
    program.mayBeDisturbed.assign(program.numQubits, true);
    return program;
}

bool hasNoise(const BoundProgram& bound) {
    return bound.noise.affectsGates() || !bound.program.channels.empty() ||
           std::ranges::any_of(bound.program.preparations, [](const auto& state) { return state->isDensityMatrix; });
}

}  // namespace

Task taskOf(const Batch& query) {
    if (query.gradients != nullptr) return Task::differentiate;
    if (query.states != nullptr) return Task::stateVector;
    if (query.densityMatrices != nullptr) return Task::densityMatrix;
    return query.counts != nullptr ? Task::count : Task::observe;
}

SetBinder::SetBinder(const Batch& query) : query_(query), inputs_(query.inputs) {
    if (query.initialStates == nullptr) return;
    state_ = std::make_shared<Preparation>();
    started_ = startingFrom(query.program, state_);
}

BoundProgram SetBinder::bind(Index set, const RunOptions& options, bool isTraced) {
    const Index width = query_.variables.size();
    if (query_.values == nullptr) {
        inputs_ = query_.inputs;
    } else if (query_.isOnDevice) {
        std::vector<double> values(width);
        gpu::copyArray(values.data(), query_.values + (set * width), width);
        query_.variables.assign(inputs_, values);
    } else {
        query_.variables.assign(inputs_, std::span(query_.values + (set * width), width));
    }
    if (isTraced) query_.variables.trace(inputs_);
    if (state_ && !query_.isOnDevice) {
        const Index size = powerOfTwo(query_.program.numQubits);
        const auto* const amplitudes =
            reinterpret_cast<const std::complex<double>*>(query_.initialStates) + (set * size);
        state_->elements.assign(amplitudes, amplitudes + size);
    }
    return bindProgram(program(), inputs_, options);
}

Recording recordFor(const Batch& query, const BoundProgram& bound, const RunOptions& options, Tape* tape) {
    const Task task = taskOf(query);
    const bool mayBeMixed =
        options.method == Method::automatic ? hasNoise(bound) : options.method == Method::densityMatrix;
    return record(bound, tape, task == Task::densityMatrix || (task != Task::stateVector && mayBeMixed));
}

bool isMixed(const Recording& recording) {
    return !recording.channels.empty() || std::ranges::any_of(recording.preparations, [](const Event& event) {
        return event.preparation->isDensityMatrix;
    });
}

Plan planRun(const Batch& query, const Program& program, DryRun dryRun, const RunOptions& options) {
    const Task task = taskOf(query);
    if (task == Task::stateVector || task == Task::densityMatrix) dryRun.isDisturbed.assign(program.numQubits, true);
    for (const int qubit : query.qubits) dryRun.isDisturbed[qubit] = true;
    dryRun.numGates *= task == Task::differentiate ? runsPerGradient : 1;
    Plan plan = makePlan(program, dryRun, options);
    plan.isDoubled = task == Task::differentiate;
    return plan;
}

Plan planFor(const Batch& query, const Program& program, DryRun dryRun, RunOptions options, bool isDensityMatrix) {
    options.method = isDensityMatrix ? Method::densityMatrix : Method::trajectories;
    return planRun(query, program, std::move(dryRun), options);
}

PlacedReadings::PlacedReadings(const Batch& query, std::span<const int> places) {
    for (const auto& observable : query.observables) observables.push_back(placedTerms(*observable, places));
    for (const int qubit : query.qubits) qubits.push_back(places[qubit]);
}

}  // namespace quest::circuit
