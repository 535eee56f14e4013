#include "circuit/branch_tracer.hpp"

#include <algorithm>

#include "core/base/bits.hpp"

namespace quest::circuit {

namespace {

using Form = SymbolicBits::Form;

bool isSymbolic(const Value& value) {
    return value.kind == Kind::measuredBit || value.kind == Kind::symbolic ||
           std::ranges::any_of(value.elements, isSymbolic);
}

bool isOneBit(const Value& value) {
    return value.kind == Kind::bit || value.kind == Kind::boolean || value.kind == Kind::measuredBit;
}

bool isSame(const Value& first, const Value& second) {
    return first.kind == second.kind && first.width == second.width && first.integer == second.integer &&
           first.number == second.number && first.isLiteral == second.isLiteral &&
           std::ranges::equal(first.elements, second.elements, isSame);
}

Value valueOf(const SymbolicBits& symbolic) {
    if (symbolic.form == Form::single && isConstant(symbolic.bits[0])) return Value::ofBit(symbolic.bits[0] == always);
    Value value{Kind::symbolic, static_cast<std::uint32_t>(symbolic.form)};
    value.elements.reserve(symbolic.bits.size());
    for (const Literal bit : symbolic.bits) value.elements.push_back(Value::ofInteger(bit));
    return value;
}

/// Turns a bit register into a list of its bits.
void spreadForLoop(Value& items) {
    if (items.kind != Kind::symbolic || static_cast<Form>(items.width) != Form::list) return;
    for (Value& bit : items.elements) bit = valueOf({Form::single, {static_cast<Literal>(bit.integer)}});
    items = Value::ofList(std::move(items.elements));
}

}  // namespace

void BranchTracer::supply(int measurement, Literal outcome) {
    outcomes_.resize(machine_.outcomes_.size());
    outcomes_[measurement] = outcome;
}

Literal BranchTracer::literalOf(const Value& bit) const {
    if (bit.kind == Kind::measuredBit) return outcomes_[bit.integer];
    return bit.integer != 0 ? always : never;
}

SymbolicBits BranchTracer::bitsOf(const Value& value) const {
    if (isOneBit(value)) return {Form::single, {literalOf(value)}};
    SymbolicBits result{value.kind == Kind::symbolic ? static_cast<Form>(value.width) : Form::list};
    if (value.kind == Kind::symbolic || value.isBits()) {
        result.bits.reserve(value.elements.size());
        for (const Value& bit : value.elements)
            result.bits.push_back(value.kind == Kind::symbolic ? static_cast<Literal>(bit.integer) : literalOf(bit));
        return result;
    }
    if (value.kind != Kind::unsignedInteger && (value.kind != Kind::integer || value.integer < 0)) refuseSymbolicUse();
    result.form = value.kind == Kind::integer ? Form::number : Form::unsignedInteger;
    const int size = value.kind == Kind::integer ? highestBit(value.word() | 1) + 1 : value.numBits();
    for (int k = 0; k < size; k++) result.bits.push_back(hasBit(value.word(), k) ? always : never);
    return result;
}

bool BranchTracer::takeStep() {
    if (!branches_.empty() && leaveSide()) return true;
    const Instruction& instruction = machine_.program_->code[machine_.position_];
    std::vector<Value>& stack = machine_.stack_;
    switch (instruction.opcode) {
        case Opcode::fixedGate:
            return false;
        case Opcode::observe:
            observe(stack.back());
            break;
        case Opcode::store:
        case Opcode::storeReversed: {
            Value value = machine_.pop();
            Value place = machine_.pop();
            if (instruction.opcode == Opcode::storeReversed) std::swap(place, value);
            machine_.charge(machine_.memory_.weightOf(place) - 1);
            store(place, value);
            break;
        }
        case Opcode::abridge:
            abridge(instruction);
            break;
        case Opcode::clear:
            clear(machine_.addressOf(instruction));
            break;
        case Opcode::jumpIfFalse:
        case Opcode::jumpIfTrue:
            if (!isSymbolic(stack.back())) return false;
            branchOn(instruction);
            return true;
        default:
            checkFlow(instruction);
            if (instruction.opcode >= Opcode::constant || !computeSymbolically(instruction)) return false;
    }
    machine_.position_++;
    machine_.charge(1);
    return true;
}

/// A side ends where the other side waits. If the first side jumps over the second, it waits where it lands.
bool BranchTracer::leaveSide() {
    Branch& branch = branches_.back();
    if (machine_.frames_.size() != branch.depth) return false;
    std::vector<Value>& stack = machine_.stack_;
    const Instruction& instruction = machine_.program_->code[machine_.position_];
    if (!branch.isSecondSide && machine_.position_ + 1 == branch.end && instruction.opcode == Opcode::jump &&
        instruction.b > branch.end) {
        isSideOpen_[std::exchange(branch.side, openSide())] = false;
        std::swap(branch.condition, branch.otherCondition);
        std::swap(stack, branch.otherStack);
        machine_.position_ = std::exchange(branch.end, instruction.b);
        branch.isSecondSide = true;
        return true;
    }
    if (machine_.position_ != branch.end) return false;
    if (stack.size() != branch.otherStack.size()) refuseSymbolicUse();
    for (std::size_t k = 0; k < stack.size(); k++) {
        if (isSame(stack[k], branch.otherStack[k])) continue;
        // This is the result of && or ||.
        const SymbolicBits here = bitsOf(stack[k]);
        const SymbolicBits other = bitsOf(branch.otherStack[k]);
        if (here.form != Form::single || other.form != Form::single) refuseSymbolicUse();
        stack[k] = valueOf({Form::single, {logic_.choose(branch.condition, here.bits[0], other.bits[0])}});
    }
    isSideOpen_[branch.side] = false;
    branches_.pop_back();
    return true;
}

int BranchTracer::openSide() {
    isSideOpen_.push_back(true);
    return static_cast<int>(isSideOpen_.size()) - 1;
}

void BranchTracer::branchOn(const Instruction& instruction) {
    const Literal truth = truthOf(logic_, bitsOf(machine_.pop()));
    const Literal jumps = instruction.opcode == Opcode::jumpIfTrue ? truth : negated(truth);
    const Literal staying = logic_.both(condition(), negated(jumps));
    const Literal leaving = logic_.both(condition(), jumps);
    machine_.charge(1 + std::ssize(machine_.stack_));
    if (staying != never && leaving != never)
        branches_.push_back({staying, leaving, machine_.stack_, machine_.position_, instruction.b,
                             machine_.frames_.size(), openSide()});
    machine_.position_ = staying == never ? instruction.b : machine_.position_ + 1;
}

/// Refuses a step that reads what only some shots stored, or after which the sides of a branch may never meet.
void BranchTracer::checkFlow(const Instruction& instruction) {
    const bool isInBranch = !branches_.empty() && branches_.back().depth == machine_.frames_.size();
    switch (instruction.opcode) {
        case Opcode::load:
            return requireReadable(machine_.stack_.back());
        case Opcode::alias:
            return requireReadable(machine_.addressOf(instruction), 1);
        case Opcode::bind:
            return noteWritten(machine_.addressOf(instruction));
        case Opcode::iterate:
            requireReadable(machine_.addressOf(instruction), 2);
            spreadForLoop(machine_.memory_[machine_.addressOf(instruction)]);
            return noteWritten(machine_.addressOf(instruction) + 1);
        case Opcode::repeat:
            if (isInBranch && instruction.b <= branches_.back().start) refuseSymbolicUse();
            return;
        case Opcode::leave:
            if (isInBranch) refuseSymbolicUse();
            sideOfCell_.erase(sideOfCell_.lower_bound(machine_.frames_.back().base), sideOfCell_.end());
            return;
        case Opcode::halt:
            if (isInBranch) refuseSymbolicUse();
            return;
        default:
            return;
    }
}

bool BranchTracer::computeSymbolically(const Instruction& instruction) {
    std::vector<Value>& stack = machine_.stack_;
    const std::span operands = std::span(stack).last(instruction.b);
    if (std::ranges::none_of(operands, isSymbolic)) return false;
    const SymbolicBits result = resultOf(instruction, operands);
    machine_.charge(std::ssize(result.bits));
    stack.resize(stack.size() - instruction.b + 1);
    stack.back() = valueOf(result);
    return true;
}

SymbolicBits BranchTracer::resultOf(const Instruction& instruction, std::span<const Value> operands) {
    SymbolicBits first = bitsOf(operands[0]);
    const auto operation = static_cast<Operator>(instruction.a);
    if (instruction.opcode == Opcode::unary) return evaluate(logic_, operation, std::move(first));
    if (instruction.opcode == Opcode::convert)
        return converted(logic_, std::move(first), machine_.program_->types[instruction.a]);
    if (instruction.opcode == Opcode::binary) {
        if (operation != Operator::isIn) return evaluate(logic_, operation, std::move(first), bitsOf(operands[1]));
        if (operands[1].kind != Kind::list) refuseSymbolicUse();
        Literal isMember = never;
        for (const Value& member : operands[1].elements)
            isMember = logic_.either(isMember, equalityOf(logic_, first, bitsOf(member)));
        return {Form::single, {isMember}};
    }
    const bool hasPositions = first.form == Form::list || first.form == Form::unsignedInteger;
    if (instruction.opcode != Opcode::select || !hasPositions || operands.size() != 2 || isSymbolic(operands[1]))
        refuseSymbolicUse();
    const Value part = machine_.memory_.select(Value::ofList(valueOf(first).elements), operands.subspan(1),
                                               machine_.program_->limits.variableSize);
    if (part.kind != Kind::list) return {Form::single, {static_cast<Literal>(part.integer)}};
    return bitsOf({Kind::symbolic, static_cast<std::uint32_t>(Form::list), 0, {}, part.elements});
}

/// Afterwards, no code that is unaware of formulas can mistake the value for a number.
void BranchTracer::observe(Value& value) const {
    if (value.kind == Kind::symbolic || !isSymbolic(value)) return;
    const SymbolicBits symbolic = bitsOf(value);
    if (value.kind == Kind::list && std::ranges::all_of(symbolic.bits, isConstant))
        for (Value& bit : value.elements) bit = Value::ofBit(literalOf(bit) == always);
    else
        value = valueOf(symbolic);
}

void BranchTracer::abridge(const Instruction& instruction) {
    // Only the register's own cells are sure to be bits.
    const auto leafOf = [&](std::int64_t cell) {
        return isOneBit(machine_.memory_[cell]) ? literalOf(machine_.memory_[cell]) : never;
    };
    SymbolicBits kept{Form::list};
    for (std::uint32_t k = 0; k < instruction.c; k++) kept.bits.push_back(leafOf(instruction.a + k));
    kept.bits.push_back(machine_.bitTree_.over(instruction.a + instruction.c, instruction.a + instruction.b,
                                               machine_.program_->globals.size(), leafOf,
                                               [&](Literal one, Literal other) { return logic_.either(one, other); }));
    machine_.charge(instruction.c);
    machine_.stack_.push_back(valueOf(kept));
}

void BranchTracer::store(const Value& place, const Value& value) {
    Memory& memory = machine_.memory_;
    const bool isCell = place.kind == Kind::reference && memory[place.integer].kind != Kind::block;
    if (isCell && isOneBit(memory[place.integer])) {
        const Type type{memory[place.integer].kind == Kind::boolean ? Kind::boolean : Kind::bit};
        return storeBit(place.integer, isSymbolic(value) ? converted(logic_, bitsOf(value), type).bits[0]
                                                         : literalOf(converted(value, type)));
    }
    if (isCell) {
        if (isSymbolic(value)) refuseSymbolicUse();
        if (place.width != 0) requireReadable(place.integer, 1);
        memory.store(place, value);
        return noteWritten(place.integer);
    }
    if (place.kind != Kind::reference && place.kind != Kind::list) refuseSymbolicUse();
    const std::int64_t count = memory.sizeOf(place);
    if (value.kind == Kind::list) {
        if (std::ssize(value.elements) != count) refuseSymbolicUse();
        for (std::int64_t k = 0; k < count; k++) store(memory.elementOf(place, k), value.elements[k]);
        return;
    }
    if (!memory.load(place).isBits()) refuseSymbolicUse();
    if (value.kind != Kind::symbolic) return store(place, toBits(value, count));
    const SymbolicBits bits = converted(logic_, bitsOf(value), {Kind::bit, 0, {count}});
    for (std::int64_t k = 0; k < count; k++) store(memory.elementOf(place, k), valueOf({Form::single, {bits.bits[k]}}));
}

/// A formula is stored as the outcome of a measurement of its own.
void BranchTracer::storeBit(std::int64_t address, Literal bit) {
    machine_.bitTree_.touch(address);
    Value& cell = machine_.memory_[address];
    bit = logic_.choose(condition(), bit, literalOf(cell));
    if (isConstant(bit)) {
        cell = {cell.kind == Kind::boolean ? Kind::boolean : Kind::bit, 0, bit};
        return;
    }
    cell = {Kind::measuredBit, 0, std::ssize(machine_.outcomes_)};
    machine_.outcomes_.push_back(-1);
    supply(static_cast<int>(cell.integer), bit);
}

void BranchTracer::clear(std::int64_t address) {
    Memory& memory = machine_.memory_;
    const std::int64_t numCells = memory.weightOf(Value::ofReference(address));
    machine_.charge(numCells);
    for (std::int64_t k = address; k < address + numCells; k++)
        if (isOneBit(memory[k])) {
            storeBit(k, never);
        } else if (memory[k].kind != Kind::block) {
            memory.clear(k);
            noteWritten(k);
        }
}

void BranchTracer::noteWritten(std::int64_t address) {
    if (branches_.empty())
        sideOfCell_.erase(address);
    else
        sideOfCell_[address] = branches_.back().side;
}

void BranchTracer::requireReadable(const Value& place) const {
    if (sideOfCell_.empty()) return;
    if (place.kind == Kind::reference) requireReadable(place.integer, machine_.memory_.weightOf(place));
    for (const Value& part : place.elements) requireReadable(part);
}

void BranchTracer::requireReadable(std::int64_t address, std::int64_t numCells) const {
    for (auto cell = sideOfCell_.lower_bound(address); cell != sideOfCell_.end() && cell->first < address + numCells;
         ++cell)
        if (!isSideOpen_[cell->second]) refuseSymbolicUse();
}

}  // namespace quest::circuit
