#include "circuit/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "circuit/classical/tape.hpp"
#include "core/operations/gate_table.hpp"

namespace quest::circuit {

namespace {

Value expectedQubits(const Value& value, const Type& type, const Memory& memory) {
    const std::int64_t wanted = type.shape.empty() ? 1 : type.shape[0];
    const bool isSingle = value.kind == Kind::qubit;
    if (!value.isQuantum() || (isSingle ? 1 : memory.sizeOf(value)) != wanted)
        throw InputError(
            fmt::format("expected {} qubit{}, but this is {}", wanted, wanted == 1 ? "" : "s", describe(value)));
    if (isSingle == type.shape.empty()) return value;
    return isSingle ? Value::ofList({value}) : memory.elementOf(value, 0);
}

/// Checks an array against a subroutine's parameter, in whose type a negative extent admits any size.
Value expectedArray(const Value& value, const Type& type, const Memory& memory) {
    Value part = value;
    for (const std::int64_t extent : type.shape) {
        const std::int64_t size = memory.sizeOf(part);
        if (size < 0 || (extent >= 0 && size != extent))
            throw InputError("this array does not have the dimensions that the subroutine declares");
        if (size == 0) break;
        part = memory.elementOf(part, 0);
    }
    return value;
}

Value sizeAlong(Value whole, std::int64_t dimension, const Memory& memory) {
    for (; dimension > 0 && memory.sizeOf(whole) > 0; dimension--) whole = memory.elementOf(whole, 0);
    if (dimension != 0 || memory.sizeOf(whole) < 0) throw InputError("sizeof needs an array that has this dimension");
    return Value::ofInteger(memory.sizeOf(whole));
}

Value resultOf(const Instruction& instruction, std::span<Value> x, const Memory& memory, const Program& program) {
    const std::int64_t limit = program.limits.variableSize;
    switch (instruction.opcode) {
        case Opcode::unary:
            return evaluate(static_cast<Operator>(instruction.a), x[0]);
        case Opcode::binary:
            return evaluate(static_cast<Operator>(instruction.a), x[0], x[1]);
        case Opcode::function:
            return functions()[instruction.a].evaluate(x);
        case Opcode::convert:
            return converted(x[0], program.types[instruction.a]);
        case Opcode::expect: {
            const Type& type = program.types[instruction.a];
            return type.kind == Kind::qubit ? expectedQubits(x[0], type, memory) : expectedArray(x[0], type, memory);
        }
        case Opcode::select:
            return memory.select(x[0], x.subspan(1), limit);
        case Opcode::concatenate:
            return memory.concatenate(x[0], x[1], limit);
        case Opcode::makeList:
            return Value::ofList({std::move_iterator(x.begin()), std::move_iterator(x.end())});
        case Opcode::makeRange:
            return {Kind::range, 0, 0, {}, {x[0], x.size() == 3 ? x[1] : Value{}, x.back()}};
        default:
            return sizeAlong(x[0], toInteger(x[1]), memory);
    }
}

}  // namespace

const std::vector<Gate>& GateList::builtins() {
    // The list is never destroyed, since a program's exit handlers may run circuits.
    static const std::vector<Gate>& gates = *[] {
        auto list = std::make_unique<std::vector<Gate>>();
        for (const BuiltinGate& gate : builtinGates())
            list->push_back({std::string(gate.name), gate.numParameters, gate.numQubits()});
        return list.release();
    }();
    return gates;
}

void GateList::append(Gate gate) {
    if (own_.empty()) own_ = std::vector(*builtins_);
    own_.push_back(std::move(gate));
}

void compute(const Instruction& instruction, std::vector<Value>& stack, const Memory& memory, const Program& program,
             Tape* tape) {
    const std::span operands = std::span(stack).last(instruction.b);
    Value result = resultOf(instruction, operands, memory, program);
    if (tape != nullptr && instruction.opcode == Opcode::function)
        tape->record(functions()[instruction.a], operands, result);
    else if (tape != nullptr && (instruction.opcode == Opcode::unary || instruction.opcode == Opcode::binary))
        tape->record(static_cast<Operator>(instruction.a), operands, result);
    stack.resize(stack.size() - instruction.b + 1);
    stack.back() = std::move(result);
}

std::vector<std::vector<int>> broadcast(std::span<const Value> operands, const Memory& memory) {
    std::int64_t count = -1;
    for (const Value& operand : operands) {
        if (!operand.isQuantum()) throw InputError(fmt::format("expected qubits, but found {}", describe(operand)));
        const std::int64_t size = memory.sizeOf(operand);
        if (size >= 0 && count >= 0 && size != count)
            throw InputError(fmt::format("registers in one statement must be of one size, not {} and {}", count, size));
        count = std::max(count, size);
    }
    std::vector<std::vector<int>> applications(count < 0 ? 1 : count);
    for (std::int64_t k = 0; k < std::ssize(applications); k++) {
        applications[k].reserve(operands.size());
        for (const Value& operand : operands)
            applications[k].push_back(
                static_cast<int>(operand.kind == Kind::qubit ? operand.integer : memory.elementOf(operand, k).integer));
        checkDistinct(applications[k]);
    }
    return applications;
}

void checkDistinct(std::span<const int> qubits) {
    for (auto qubit = qubits.begin(); qubit != qubits.end(); ++qubit)
        if (const auto earlier = std::find(qubits.begin(), qubit, *qubit); earlier != qubit)
            throw CircuitError(Fault::operand,
                               fmt::format("operands {} and {} are the same qubit; a gate's qubits must differ",
                                           earlier - qubits.begin() + 1, qubit - qubits.begin() + 1));
}

double toFiniteReal(const Value& value) {
    const double real = toReal(value);
    if (std::isnan(real))
        throw CircuitError(Fault::number, "a gate's parameter must be finite, but this is not a number (NaN)");
    if (std::isinf(real)) throw CircuitError(Fault::number, "a gate's parameter must be finite, but this is infinite");
    return real;
}

}  // namespace quest::circuit
