#include "simulate/batches/trace.hpp"

#include <algorithm>

#include "core/operations/inverse.hpp"
#include "simulate/apply_channel.hpp"
#include "simulate/batches/rotations.hpp"
#include "simulate/gradients/mixed_adjoint.hpp"
#include "simulate/live_plan.hpp"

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

Index numRoundingCells(const Memory& memory) {
    Index count = 0;
    for (std::int64_t address = 0; address < memory.size(); address++)
        count += mayRound(memory[address].kind, memory[address].width) ? 1 : 0;
    return count;
}

/// Whether it stores anything but an input or a measurement in a variable that was declared earlier.
bool hasAssignment(const Program& program) {
    return std::ranges::adjacent_find(program.code, [](const Instruction& source, const Instruction& next) {
               return next.opcode == Opcode::store && source.opcode != Opcode::input &&
                      source.opcode != Opcode::measure;
           }) != program.code.end();
}

std::vector<std::complex<double>> stateOf(std::span<const Event> preparations, const Plan& plan) {
    std::vector<std::complex<double>> state(powerOfTwo(plan.numQubits));
    state[0] = 1;
    for (const Event& event : preparations) {
        if (event.preparation->isDensityMatrix) throw NotBatchable();
        BitRoutes operandOf;
        Mask qubits = 0;
        for (int k = 0; k < std::ssize(event.qubits); k++) {
            operandOf.add(plan.places[event.qubits[k]], k);
            qubits |= bit(plan.places[event.qubits[k]]);
        }
        for (Mask index = state.size(); index-- > 0;)
            state[index] = state[index & ~qubits] * std::complex<double>(event.preparation->elements[operandOf(index)]);
    }
    return state;
}

/// The conjugate, on the column qubits. Conjugating exp(-i angle P / 2) negates the angle, and so does each Y.
BatchGate onColumns(BatchGate gate, int numQubits) {
    if (!gate.isVariable) return {.fixed = conjugated(shifted(std::move(gate.fixed), numQubits))};
    VariableRotation& rotation = gate.rotation;
    const double sign = hasOddParity(rotation.string.x & rotation.string.z) ? 1 : -1;
    rotation = {{rotation.string.x << numQubits, rotation.string.z << numQubits},
                {rotation.controls.mask << numQubits, rotation.controls.values << numQubits},
                rotation.number,
                sign * rotation.scale,
                sign * rotation.offset};
    return gate;
}

class Lowering {
public:
    Lowering(Task task, const Plan& plan, const FormulaTape& tape) : task_(task), plan_(plan), tape_(tape) {}

    std::vector<BatchGate> run(const Recording& recording) {
        auto channel = recording.channels.begin();
        for (Index position = 0;; position++) {
            for (; channel != recording.channels.end() && channel->position == position; ++channel) add(*channel);
            if (gates_.size() > maxGates) throw NotBatchable();
            if (position == std::ssize(recording.gates)) return std::move(gates_);
            add(recording.gates[position]);
        }
    }

private:
    void add(const Event& gate) {
        const std::size_t first = gates_.size();
        appendBatchGates(gate, plan_.places, tape_, task_ == Task::stateVector, gates_);
        for (std::size_t k = first, end = gates_.size(); k < end && plan_.isDensityMatrix; k++)
            gates_.push_back(onColumns(gates_[k], plan_.numQubits));
        firstAfterGate_ = gates_.size();
    }

    /// A runner's gradient undoes every channel, which must not magnify rounding errors too far.
    void add(const RecordedChannel& recorded) {
        const std::vector<int> places = placesOf(recorded, plan_.places);
        std::optional<std::vector<Operation>> operations = superoperatorsOf(*recorded.channel, places, plan_.numQubits);
        if (!operations) throw NotBatchable();
        for (Operation& operation : *operations) {
            if (task_ == Task::differentiate) {
                const std::optional<Inverse> inverse = inverseOf(operation);
                growth_ *= inverse ? inverse->norm : HUGE_VAL;
                if (!(growth_ <= maxGrowthOfErrors(Precision::fp64))) throw NotBatchable();
            }
            if (!joinEarlier(operation)) gates_.push_back({.fixed = std::move(operation)});
        }
    }

    /// The channels that follow one gate often share their qubits, and are then multiplied into one operation.
    bool joinEarlier(const Operation& channel) {
        constexpr std::size_t maxDistance = 8;
        const Mask support = channel.support();
        const std::size_t first = std::max(firstAfterGate_, std::max(gates_.size(), maxDistance) - maxDistance);
        for (std::size_t k = gates_.size(); k-- > first;) {
            Operation& earlier = gates_[k].fixed;
            if ((earlier.support() & support) == 0) continue;
            if (!isSubset(support, earlier.support()) || countBits(earlier.support()) > maxOperationTargets) break;
            BlockMatrix product(Targets::of(earlier.support()));
            product.append(earlier);
            product.append(channel);
            earlier = product.toOperation();
            return true;
        }
        return false;
    }

    Task task_;
    const Plan& plan_;
    const FormulaTape& tape_;
    std::vector<BatchGate> gates_;
    std::size_t firstAfterGate_ = 0;
    Real growth_ = 1;
};

/// Noise is exact only on a density matrix, and whether a run takes one is the plan's choice.
Plan planOf(const Batch& query, SetBinder& binder, const Recording& recording, const RunOptions& options) {
    const Task task = taskOf(query);
    if (isMixed(recording) && (task == Task::observe || task == Task::count)) {
        const BoundProgram bound = binder.bind(0, options);
        if (!planRun(query, bound.program, makeDryRun(bound), options).isDensityMatrix) throw NotBatchable();
    }
    return planFor(query, binder.program(), recording.dryRun, options,
                   task == Task::densityMatrix || isMixed(recording));
}

}  // namespace

bool checkRounding(const Program& program) {
    const auto rounds = [](const Type& type) { return mayRound(type.kind, type.width); };
    Index numRounded = 0;
    for (const Input& input : program.inputs) numRounded += rounds(input.type) ? numVariablesOf(input) : 0;
    if (std::ranges::any_of(program.types, rounds) || numRoundingCells(program.globals) > numRounded ||
        std::ranges::any_of(program.routines, numRoundingCells, &Routine::frame) ||
        (numRounded > 0 && hasAssignment(program)))
        throw NotBatchable();
    return numRounded > 0;
}

std::optional<Trace> traceForBatch(const Batch& query, SetBinder& binder, const RunOptions& options) try {
    if (query.variables.size() > maxVariables) return std::nullopt;
    const Task task = taskOf(query);
    if (task == Task::count && !Readout::suits(query.program)) return std::nullopt;
    Trace trace{.roundsValues = checkRounding(query.program)};
    const int numVariables = query.values != nullptr ? static_cast<int>(query.variables.size()) : 0;
    if (task == Task::differentiate && numVariables == 0) return std::nullopt;
    FormulaTape tape(numVariables);
    const Recording recording = recordFor(query, binder.bind(0, options, numVariables > 0), options, &tape);
    if (recording.obstacle) return std::nullopt;

    trace.plan = planOf(query, binder, recording, options);
    trace.dryRun = recording.dryRun;
    const Plan& plan = trace.plan;
    BatchCircuit& circuit = trace.circuit;
    circuit.numQubits = plan.numQubits * (plan.isDensityMatrix ? 2 : 1);
    if (circuit.numQubits > maxQubits || query.program.numQubits == 0) return std::nullopt;
    circuit.isDensityMatrix = plan.isDensityMatrix;
    circuit.numVariables = numVariables;
    circuit.formulas = tape.steps();
    circuit.gates = Lowering(task, plan, tape).run(recording);
    PlacedReadings readings(query, plan.places);
    circuit.observables = std::move(readings.observables);
    trace.measuredQubits = std::move(readings.qubits);
    if (query.initialStates == nullptr && !recording.preparations.empty())
        trace.prepared = stateOf(recording.preparations, plan);
    if (task != Task::count) return trace;

    // A run that holds only its live qubits draws otherwise, and a seed must give the counts of a run.
    const BoundProgram bound = binder.bind(0, options);
    if (planLiveQubits(bound, makeDryRun(bound), options)) return std::nullopt;
    trace.readout.emplace(bound, plan.places, options.recordsShots);
    return trace;
} catch (const NotBatchable&) {
    return std::nullopt;
} catch (const InputError&) {
    return std::nullopt;  // If the fault is real, running the sets one by one reports it.
}

}  // namespace quest::circuit
