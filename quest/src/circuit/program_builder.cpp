#include "circuit/program_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "circuit/channel.hpp"

namespace quest::circuit {

namespace {

void markQubits(const Value& value, std::vector<bool>& marks) {
    if (value.kind == Kind::qubit) marks[value.integer] = true;
    if (value.kind == Kind::qubitRegister) std::fill_n(marks.begin() + value.integer, value.width, true);
    for (const Value& element : value.elements) markQubits(element, marks);
}

/// The cells of a place, if they are bits that follow each other in memory. Otherwise the count is 0.
Sequence bitCellsOf(const Value& place, const Memory& memory) {
    const std::int64_t size = memory.sizeOf(place);
    if (size <= 0) return {};
    const Value first = memory.elementOf(place, 0);
    const auto isCell = [&](const Value& part, std::int64_t address) {
        return part.kind == Kind::reference && part.width == 0 && part.integer == address &&
               memory[address].kind == Kind::bit;
    };
    if (!isCell(first, first.integer)) return {};
    for (std::int64_t k = 1; k < std::ssize(place.elements); k++)
        if (!isCell(place.elements[k], first.integer + k)) return {};
    return {first.integer, 1, size};
}

}  // namespace

ProgramBuilder::ProgramBuilder(Sources sources, const Limits& limits) {
    program_.sources = std::move(sources);
    program_.limits = limits;
}

Program ProgramBuilder::finish(Location end) && {
    emit(Opcode::halt, end);
    findDisturbedQubits();
    return std::move(program_);
}

/// Finds the qubits that may leave |0>. After constant folding, the code names only the qubits that it can reach.
/// A measurement, a reset or a snapshot does not disturb a qubit.
void ProgramBuilder::findDisturbedQubits() {
    std::vector<bool>& marks = program_.mayBeDisturbed;
    marks.resize(program_.numQubits);
    auto body = gateBodies_.begin();
    for (std::uint32_t position = 0; position + 1 < here(); position++) {
        if (body != gateBodies_.end() && position == body->first) position = (body++)->second - 1;
        const Instruction& instruction = program_.code[position];
        const Opcode opcode = instruction.opcode;
        const Opcode next = program_.code[position + 1].opcode;
        if (opcode == Opcode::constant && next != Opcode::measure && next != Opcode::reset)
            markQubits(program_.constants[instruction.a], marks);
        if (opcode != Opcode::fixedGate && opcode != Opcode::channel && opcode != Opcode::preparation) continue;
        const std::size_t count = opcode == Opcode::fixedGate ? program_.gates[instruction.a].numQubits : instruction.b;
        // Alone, a qubit at |0> stays there under damping. In a wider Kraus channel, its neighbours could flip it.
        const Channel* const channel = opcode == Opcode::channel ? program_.channels[instruction.a].get() : nullptr;
        if (channel != nullptr && channel->keepsZero && channel->width == 1) continue;
        for (std::size_t k = 0; k < count; k++)
            if (channel == nullptr || channel->mayFlip[k]) marks[program_.qubits[instruction.c + k]] = true;
    }
}

std::uint32_t ProgramBuilder::emit(Opcode opcode, Location location, std::size_t a, std::size_t b, std::size_t c) {
    program_.code.push_back({opcode, false, location, static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b),
                             static_cast<std::uint32_t>(c)});
    return here() - 1;
}

void ProgramBuilder::emitOnCell(Opcode opcode, Location location, Cell cell) {
    const std::uint32_t position = emit(opcode, location, cell.address);
    program_.code[position].isLocal = cell.isLocal;
}

void ProgramBuilder::linkTo(std::uint32_t placeholder, std::uint32_t start) {
    if (here() == start + 1) {
        program_.code[placeholder] = program_.code.back();
        program_.code.pop_back();
    } else if (here() == start) {
        program_.code[placeholder].b = placeholder + 1;
    } else {
        program_.code[placeholder].b = start;
        emit(Opcode::jump, program_.code[placeholder].location, 0, placeholder + 1);
    }
}

void ProgramBuilder::cutBackTo(const Mark& mark) {
    program_.code.resize(mark.code);
    program_.constants.resize(mark.constants);
}

ProgramBuilder::Sizes ProgramBuilder::sizes() const {
    return {.mark = mark(),
            .types = program_.types.size(),
            .angles = program_.angles.size(),
            .qubits = program_.qubits.size(),
            .sites = program_.sites.size(),
            .gates = program_.gates.size(),
            .channels = program_.channels.size(),
            .preparations = program_.preparations.size(),
            .readoutErrors = program_.readoutErrors.size(),
            .snapshots = program_.snapshots.size(),
            .inputs = program_.inputs.size(),
            .registers = program_.registers.size(),
            .loops = loops_.size(),
            .globals = program_.globals.size()};
}

void ProgramBuilder::cutBackTo(const Sizes& sizes) {
    cutBackTo(sizes.mark);
    program_.types.resize(sizes.types);
    program_.angles.resize(sizes.angles);
    program_.qubits.resize(sizes.qubits);
    program_.sites.resize(sizes.sites);
    program_.gates.truncate(sizes.gates);
    program_.channels.resize(sizes.channels);
    program_.preparations.resize(sizes.preparations);
    program_.readoutErrors.resize(sizes.readoutErrors);
    program_.snapshots.resize(sizes.snapshots);
    for (; program_.inputs.size() > sizes.inputs; program_.inputs.pop_back())
        program_.inputOfName.erase(program_.inputs.back().name);
    program_.registers.resize(sizes.registers);
    loops_.resize(sizes.loops);
    program_.globals.truncate(sizes.globals);
}

std::uint32_t ProgramBuilder::addConstant(Value value) {
    program_.constants.push_back(std::move(value));
    return static_cast<std::uint32_t>(program_.constants.size() - 1);
}

void ProgramBuilder::emitConstant(Value value, Location location) {
    emit(Opcode::constant, location, addConstant(std::move(value)));
}

Value ProgramBuilder::takeConstant() {
    Value value = std::move(program_.constants.back());
    program_.constants.pop_back();
    program_.code.pop_back();
    return value;
}

void ProgramBuilder::emitConversion(Opcode opcode, Location location, const Type& type) {
    program_.types.push_back(type);
    emit(opcode, location, program_.types.size() - 1, 1);
}

Value ProgramBuilder::takeComputed() {
    const Instruction instruction = program_.code.back();
    compute(instruction, program_.constants, program_.globals, program_);
    if (instruction.opcode == Opcode::convert || instruction.opcode == Opcode::expect) program_.types.pop_back();
    program_.code.resize(program_.code.size() - instruction.b);
    return takeConstant();
}

bool ProgramBuilder::abridge(std::uint32_t position, const Value& other) {
    if (!other.isIntegral() || (other.kind == Kind::integer && other.integer < 0)) return false;
    const auto numKept =
        static_cast<std::uint32_t>(other.kind == Kind::list ? other.elements.size() : std::bit_width(other.word()));
    Instruction& instruction = program_.code[position];
    const Sequence cells = bitCellsOf(program_.constants[instruction.a], program_.globals);
    if (cells.count <= std::max<std::uint32_t>(numKept, wordBits)) return false;
    instruction = {Opcode::abridge,
                   false,
                   instruction.location,
                   static_cast<std::uint32_t>(cells.first),
                   static_cast<std::uint32_t>(cells.count),
                   numKept};
    return true;
}

Cell ProgramBuilder::allocate(const Type& type) {
    const bool isLocal = jumpOverRoutine_.has_value();
    Memory& memory = isLocal ? program_.routines.back().frame : program_.globals;
    const std::int64_t limit = program_.limits.variableSize;
    if (memory.size() + Memory::numCells(type, limit) > limit)
        throw CircuitError(Fault::limit, fmt::format("the variables have more elements than the limit of {}", limit));
    return {static_cast<std::uint32_t>(memory.allocate(type)), isLocal};
}

int ProgramBuilder::declareQubits(std::int64_t count, Location location) {
    const int first = program_.numQubits;
    if (first + count > program_.limits.qubits)
        throw CircuitError(Fault::limit,
                           fmt::format("there are more qubits than the limit of {}", program_.limits.qubits));
    program_.declarations.push_back({first, location});
    program_.numQubits += static_cast<int>(count);
    return first;
}

void ProgramBuilder::declareBits(std::string name, Cell cell, std::int64_t size) {
    if (size > 0) program_.registers.push_back({std::move(name), cell.address, size});
}

std::uint32_t ProgramBuilder::declareInput(std::string name, const Type& type) {
    const auto number = static_cast<std::uint32_t>(program_.inputs.size());
    program_.inputs.push_back({name, type});
    program_.inputOfName.emplace(std::move(name), number);
    return number;
}

std::uint32_t ProgramBuilder::beginSubroutine(Location location) {
    jumpOverRoutine_ = emit(Opcode::jump, location);
    program_.routines.push_back({here()});
    return static_cast<std::uint32_t>(program_.routines.size() - 1);
}

int ProgramBuilder::beginGateDefinition(Gate gate, Location location) {
    gate.routine = static_cast<int>(beginSubroutine(location));
    gate.expandedSize = 0;
    for (int k = 0; k < gate.numParameters; k++) program_.routines.back().frame.allocate({Kind::real});
    return currentGate_.emplace(addGate(std::move(gate)));
}

void ProgramBuilder::endRoutine() {
    const std::uint32_t jump = std::exchange(jumpOverRoutine_, {}).value_or(0);
    landHere(jump);
    if (std::exchange(currentGate_, {})) gateBodies_.emplace_back(jump, here());
}

void ProgramBuilder::beginWhile(std::uint32_t top, Location condition, Location location) {
    loops_.push_back({top, Opcode::repeat, location, {emit(Opcode::jumpIfFalse, condition)}});
}

void ProgramBuilder::beginFor(Location location) {
    const Cell items = allocate({});
    emitOnCell(Opcode::bind, location, items);
    emitOnCell(Opcode::clear, location, allocate({Kind::integer}));
    const std::uint32_t top = here();
    emitOnCell(Opcode::iterate, location, items);
    loops_.push_back({top, Opcode::jump, location, {top}});
}

void ProgramBuilder::emitLoopExit(bool isBreak, Location location) {
    const std::uint32_t jump = emit(Opcode::jump, location);
    (isBreak ? loops_.back().breaks : loops_.back().continues).push_back(jump);
}

void ProgramBuilder::endLoop() {
    const Loop& loop = loops_.back();
    const std::uint32_t backEdge = emit(loop.backEdge, loop.location, 0, loop.top);
    for (const std::uint32_t jump : loop.continues) program_.code[jump].b = backEdge;
    for (const std::uint32_t jump : loop.breaks) landHere(jump);
    loops_.pop_back();
}

int ProgramBuilder::addGate(Gate gate) {
    program_.gates.append(std::move(gate));
    return static_cast<int>(program_.gates.size()) - 1;
}

void ProgramBuilder::countExpansion(int gate, bool hasPower) {
    const std::int64_t limit = program_.limits.steps;
    const std::int64_t size = hasPower ? 1 : program_.gates[gate].expandedSize;
    if (currentGate_) {
        std::int64_t& total = program_.gates.added(*currentGate_).expandedSize;
        total = std::min(total + size, limit + 1);
    } else if (size > limit) {
        throw CircuitError(Fault::limit, fmt::format("'{}' expands to more gates than the limit of {}",
                                                     program_.gates[gate].name, limit));
    }
}

void ProgramBuilder::emitOnQubits(Opcode opcode, Location location, std::size_t a, std::size_t b,
                                  std::span<const int> qubits) {
    emit(opcode, location, a, b, program_.qubits.size());
    for (const int qubit : qubits) program_.qubits.push_back(qubit);
}

void ProgramBuilder::emitFixedGate(int gate, std::span<const double> angles, std::span<const int> qubits,
                                   Location location) {
    countExpansion(gate, false);
    emitOnQubits(Opcode::fixedGate, location, gate, program_.angles.size(), qubits);
    for (const double angle : angles) program_.angles.push_back(angle);
}

void ProgramBuilder::emitGate(GateSite site, Location location, bool isConstant) {
    countExpansion(site.gate, std::ranges::count(site.modifiers, Modifier::power) > 0);
    const Gate& gate = program_.gates[site.gate];
    const auto operands = isConstant ? std::span(program_.constants).last(site.numOperands) : std::span<Value>();
    const bool isPlain = isConstant && site.modifiers.empty() && site.numOperands == gate.numQubits &&
                         std::ranges::count(operands, Kind::qubit, &Value::kind) == gate.numQubits;
    if (!isPlain) {
        if (isConstant) broadcast(operands, program_.globals);
        emit(Opcode::gate, location, program_.sites.size());
        program_.sites.push_back(std::move(site));
        return;
    }
    const std::size_t firstAngle = program_.angles.size();
    const std::size_t firstQubit = program_.qubits.size();
    const std::size_t numConstants = gate.numParameters + gate.numQubits;
    for (const Value& angle : std::span(program_.constants).last(numConstants).first(gate.numParameters))
        program_.angles.push_back(toReal(angle));
    for (const Value& operand : operands) program_.qubits.push_back(static_cast<int>(operand.integer));
    checkDistinct(std::span(program_.qubits).last(gate.numQubits));
    cutBackTo(Mark{program_.code.size() - numConstants, program_.constants.size() - numConstants});
    emit(Opcode::fixedGate, location, site.gate, firstAngle, firstQubit);
}

void ProgramBuilder::emitChannel(std::shared_ptr<const Channel> channel, std::span<const int> qubits,
                                 Location location) {
    emitOnQubits(Opcode::channel, location, program_.channels.size(), qubits.size(), qubits);
    program_.channels.push_back(std::move(channel));
}

void ProgramBuilder::emitPreparation(std::shared_ptr<const Preparation> state, std::span<const int> qubits,
                                     Location location) {
    emitOnQubits(Opcode::preparation, location, program_.preparations.size(), qubits.size(), qubits);
    program_.preparations.push_back(std::move(state));
}

void ProgramBuilder::emitReadoutError(std::shared_ptr<const ReadoutError> error, Location location) {
    emit(Opcode::readoutError, location, program_.readoutErrors.size());
    program_.readoutErrors.push_back(std::move(error));
}

void ProgramBuilder::emitSnapshot(SnapshotRequest request, Location location) {
    emit(Opcode::snapshot, location, program_.snapshots.size());
    program_.snapshots.push_back(std::move(request));
}

}  // namespace quest::circuit
