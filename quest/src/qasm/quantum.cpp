#include <fmt/format.h>

#include <charconv>

#include "qasm/parser.hpp"

namespace quest::circuit {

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
    if (qubit >= program_.numQubits) builder_.declareQubits(qubit + 1 - program_.numQubits, name.location);
    return emitQubit(qubit, name.location);
}

Parser::Expression Parser::parseMeasurement() {
    const Location location = advance().location;
    noteQuantumUse(location);
    skipDuration();
    parseQubitOperand();
    builder_.emit(Opcode::measure, location);
    noteMeasurement();
    return {.location = location, .kind = Kind::bit};
}

void Parser::parseMeasureStatement() {
    const Location location = parseMeasurement().location;
    if (accept("->")) {
        // Only a bit can hold a measurement that is not yet drawn.
        const Symbol* const symbol = lookUp(token_.text);
        if (symbol != nullptr && symbol->traits.kind != Kind::bit) builder_.emit(Opcode::observe, location);
        const Expression target = parsePostfix();
        if (!target.isPlace || target.isReadOnly || target.kind < Kind::bit || target.kind > Kind::angle ||
            (symbol == nullptr && target.kind != Kind::bit))
            fail(target.location, "a measurement must be stored in bits, which may be those of an integer or an angle");
        builder_.emit(Opcode::storeReversed, location);
    } else {
        builder_.emit(Opcode::discard, location);
    }
    expect(";");
}

void Parser::parseReset() {
    const Location location = advance().location;
    do {
        parseQubitOperand();
        builder_.emit(Opcode::reset, location);
    } while (continuesList(";"));
    expect(";");
}

void Parser::skipDuration() {
    if (!accept("[")) return;
    noteVersion3();
    const ProgramBuilder::Mark start = builder_.mark();
    parseValue();
    builder_.cutBackTo(start);
    expect("]");
}

/// barrier, delay and nop leave the state alone, but their operands are checked.
void Parser::parseIdling() {
    if (token_.is("delay")) builder_.noteDelayStatement();
    const Location location = advance().location;
    skipDuration();
    for (bool isListed = !token_.is(";"); isListed; isListed = continuesList(";")) {
        // pytket's barriers also list bits.
        const Symbol* const symbol = isVersion2_ ? lookUp(token_.text) : nullptr;
        const bool isBits = symbol != nullptr && symbol->traits.kind == Kind::bit;
        const Expression operand = isBits ? parsePostfix() : parseQubitOperand();
        if (operand.isConstant)
            takeConstant(operand, "an operand");
        else
            builder_.emit(Opcode::discard, location);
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

void Parser::noteMeasurement() {
    if (currentSubroutine_)
        subroutines_.back().measures = true;
    else
        builder_.setHasMeasurement(true);
}

}  // namespace quest::circuit
