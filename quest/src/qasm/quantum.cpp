#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "qasm/parser.hpp"

namespace quest::circuit {

namespace {

void markQubits(const Value& value, std::vector<bool>& marks) {
    if (value.kind == Kind::qubit) marks[value.integer] = true;
    if (value.kind == Kind::qubitRegister) std::fill_n(marks.begin() + value.integer, value.width, true);
    for (const Value& element : value.elements) markQubits(element, marks);
}

}  // namespace

Parser::Expression Parser::emitQubit(std::int64_t qubit, Location location) {
    noteQuantumUse(location);
    emitConstant(Value::ofQubit(qubit), location);
    return {.location = location, .kind = Kind::qubit, .isConstant = true};
}

Parser::Expression Parser::parseQubitOperand() {
    const Nested nested(*this);
    const Token first = token_;
    if (first.kind != Token::Kind::identifier && first.kind != Token::Kind::physicalQubit) failExpecting("a qubit");
    if (const Symbol* symbol = lookUp(first.text); symbol != nullptr && symbol->value.kind == Kind::qubitRegister)
        if (const std::int64_t index = lexer_.takeIndex(token_, symbol->value.width); index >= 0)
            return emitQubit(symbol->value.integer + index, advance().location);
    const Expression operand = parsePostfix();
    if (operand.kind != Kind::qubit)
        fail(first.location, fmt::format("expected a qubit, but '{}' is not one", first.text));
    return operand;
}

Parser::Expression Parser::parsePhysicalQubit() {
    noteVersion3();
    const Token name = advance();
    if (!hasPhysicalQubits_ && !program_.declarations.empty())
        fail(name.location, "a circuit that declares its qubits cannot also use physical ones");
    hasPhysicalQubits_ = true;
    int qubit = 0;
    const char* const end = name.text.data() + name.text.size();
    const auto [stop, error] = std::from_chars(name.text.data() + 1, end, qubit);
    if (error != std::errc() || stop != end || qubit >= program_.limits.qubits)
        fail(name.location, fmt::format("physical qubits are numbered from 0 to {}", program_.limits.qubits - 1));
    if (qubit >= program_.numQubits) program_.declarations.push_back({program_.numQubits, name.location});
    program_.numQubits = std::max(program_.numQubits, qubit + 1);
    return emitQubit(qubit, name.location);
}

Parser::Expression Parser::parseMeasurement() {
    const Location location = advance().location;
    noteQuantumUse(location);
    skipDuration();
    parseQubitOperand();
    emit(Opcode::measure, location);
    (currentSubroutine_ ? subroutines_.back().measures : program_.hasMeasurement) = true;
    return {.location = location, .kind = Kind::bit};
}

void Parser::parseMeasureStatement() {
    const Location location = parseMeasurement().location;
    if (accept("->")) {
        const Expression target = parsePostfix();
        if (!target.isPlace || target.isReadOnly || target.kind != Kind::bit)
            fail(target.location, "a measurement must be stored in bits");
        emit(Opcode::storeReversed, location);
    } else {
        emit(Opcode::discard, location);
    }
    expect(";");
}

void Parser::parseReset() {
    const Location location = advance().location;
    do {
        parseQubitOperand();
        emit(Opcode::reset, location);
    } while (continuesList(";"));
    expect(";");
}

void Parser::skipDuration() {
    if (!accept("[")) return;
    noteVersion3();
    const Mark start = mark();
    parseValue();
    cutBackTo(start);
    expect("]");
}

/// barrier, delay and nop leave the state alone, but their operands are checked.
void Parser::parseIdling() {
    program_.hasDelayStatement |= token_.is("delay");
    const Location location = advance().location;
    skipDuration();
    for (bool isListed = !token_.is(";"); isListed; isListed = continuesList(";")) {
        const Expression operand = parseQubitOperand();
        if (operand.isConstant)
            takeConstant(operand, "an operand");
        else
            emit(Opcode::discard, location);
    }
    expect(";");
}

void Parser::parseBox() {
    advance();
    skipDuration();
    parseBlock();
}

void Parser::noteQuantumUse(Location location) {
    if (currentGate_) fail(location, "a gate's body can only apply gates to the gate's own qubits");
    if (currentSubroutine_) subroutines_.back().isQuantum = true;
}

/// Finds the qubits that may leave |0>. After constant folding, the code names only the qubits that it can reach.
/// Measuring or resetting a qubit does not disturb it.
void Parser::findDisturbedQubits() {
    std::vector<bool>& marks = program_.mayBeDisturbed;
    marks.resize(program_.numQubits);
    auto body = gateBodies_.begin();
    for (std::uint32_t position = 0; position + 1 < here(); position++) {
        if (body != gateBodies_.end() && position == body->first) position = (body++)->second - 1;
        const Instruction& instruction = program_.code[position];
        const Opcode next = program_.code[position + 1].opcode;
        if (instruction.opcode == Opcode::constant && next != Opcode::measure && next != Opcode::reset)
            markQubits(program_.constants[instruction.a], marks);
        if (instruction.opcode == Opcode::fixedGate)
            for (int k = 0; k < program_.gates[instruction.a].numQubits; k++)
                marks[program_.qubits[instruction.c + k]] = true;
    }
}

}  // namespace quest::circuit
