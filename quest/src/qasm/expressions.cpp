#include <algorithm>
#include <utility>

#include "qasm/operator_table.hpp"
#include "qasm/parser.hpp"

namespace quest::circuit {

Parser::Expression Parser::parseExpression() {
    Expression left = parseBinary(1);
    while (token_.is("++")) {
        const Location location = advance().location;
        const Expression right = parseBinary(1);
        // A variable that is joined to a value must be loaded at run time, so the result is not folded.
        const bool isFoldable = left.isConstant && right.isConstant && left.isPlace == right.isPlace;
        left.isConstant = emitComputed(Opcode::concatenate, location, 0, 2, isFoldable).isConstant;
        left.isReadOnly |= right.isReadOnly || left.isPlace != right.isPlace || left.kind != right.kind;
        left.isPlace |= right.isPlace;
        if (right.kind == Kind::bit) left.kind = Kind::bit;
    }
    return left;
}

Parser::Expression Parser::parseValueWith(Arithmetic arithmetic) {
    const Arithmetic outer = std::exchange(arithmetic_, arithmetic);
    const Expression value = parseValue();
    arithmetic_ = outer;
    return value;
}

/// A measurement that is only copied from bit to bit stays undrawn, so that it can still count as terminal.
Parser::Expression Parser::parseValueFor(Kind destination) {
    Expression expression = parseExpression();
    if (destination == Kind::bit && expression.kind == Kind::bit) expression.kind = Kind::none;
    return toValue(expression);
}

Parser::Expression Parser::toValue(Expression expression) {
    if (expression.kind == Kind::qubit) fail(expression.location, "a qubit has no value until it is measured");
    if (expression.isPlace) builder_.emit(Opcode::load, expression.location);
    const bool isConstant = expression.isConstant && !expression.isPlace;
    if (expression.kind == Kind::bit && !isConstant) builder_.emit(Opcode::observe, expression.location);
    return {.location = expression.location, .isConstant = isConstant};
}

Parser::Expression Parser::parseBinary(int minPrecedence) {
    Expression left = parseUnary();
    while (true) {
        const BinaryOperator* found = findBinaryOperator(token_.text, isVersion2_ && arithmetic_ != Arithmetic::words);
        if (found == nullptr || found->precedence < minPrecedence) return left;
        // Outside a gate's parameters, version 2 has only ==.
        if (arithmetic_ == Arithmetic::plain && found->operation != Operator::equal) noteVersion3();
        const bool isConstantPlace = left.isConstant && left.isPlace;
        const std::uint32_t afterLeft = builder_.here();
        left = toValue(left);
        const Token symbol = advance();
        if (symbol.is("&&") || symbol.is("||")) {
            left = parseShortCircuit(left, symbol, found->precedence);
            continue;
        }
        const Nested nested(*this);
        const bool bindsRight = found->operation == Operator::power;
        const Expression right = toValue(parseBinary(found->precedence + (bindsRight ? 0 : 1)));
        if (isConstantPlace && right.isConstant && isComparison(found->operation))
            builder_.abridge(afterLeft - 1, program_.constants.back());
        const bool mustBeExact = found->operation == Operator::divide &&
                                 (arithmetic_ == Arithmetic::exact || arithmetic_ == Arithmetic::real);
        const Operator operation = mustBeExact ? Operator::divideExactly : found->operation;
        left.isConstant = emitComputed(Opcode::binary, symbol.location, static_cast<std::size_t>(operation), 2,
                                       left.isConstant && right.isConstant)
                              .isConstant;
    }
}

Parser::Expression Parser::parseShortCircuit(const Expression& left, const Token& symbol, int precedence) {
    const Nested nested(*this);
    const Type boolean{Kind::boolean};
    const bool isOr = symbol.is("||");
    const Expression truth = emitConversion(Opcode::convert, left, boolean);
    const ProgramBuilder::Mark afterLeft = builder_.mark();
    builder_.emit(Opcode::duplicate, symbol.location);
    const std::uint32_t skip = builder_.emit(isOr ? Opcode::jumpIfTrue : Opcode::jumpIfFalse, symbol.location);
    builder_.emit(Opcode::discard, symbol.location);
    const Expression right = emitConversion(Opcode::convert, toValue(parseBinary(precedence + 1)), boolean);
    builder_.landHere(skip);
    if (!truth.isConstant || !right.isConstant) return {.location = left.location};
    const Value second = program_.constants.back();
    builder_.cutBackTo(afterLeft);
    if (toBool(program_.constants.back()) == isOr) return truth;
    builder_.takeConstant();
    emitConstant(second, left.location);
    return truth;
}

Parser::Expression Parser::parseUnary() {
    const Nested nested(*this);
    if (!token_.is("-") && !token_.is("+") && !token_.is("!") && !token_.is("~")) return parsePostfix();
    const Token symbol = advance();
    const Expression operand = toValue(parseBinary(powerPrecedence));
    if (symbol.is("+")) return operand;
    const Operator operation =
        symbol.is("-") ? Operator::negate : (symbol.is("!") ? Operator::logicalNot : Operator::bitNot);
    return emitComputed(Opcode::unary, symbol.location, static_cast<std::size_t>(operation), 1, operand.isConstant);
}

Parser::Expression Parser::parsePostfix() {
    Expression whole = parsePrimary();
    if (arithmetic_ == Arithmetic::words && whole.isPlace && !token_.is("["))
        return emitConversion(Opcode::convert, toValue(whole), {Kind::unsignedInteger, wordBits});
    while (accept("[")) {
        const Location location = token_.location;
        int numOperands = 1;
        do {
            whole.isConstant &= parseSelector(false).isConstant;
            numOperands++;
        } while (continuesList("]"));
        expect("]");
        emitComputed(Opcode::select, location, 0, numOperands, whole.isConstant);
    }
    return whole;
}

/// An index, a set, or a range written start:end or start:step:end.
Parser::Expression Parser::parseSelector(bool needsBothEnds) {
    const Location location = token_.location;
    const auto parsePart = [&] {
        const bool isOmitted = !needsBothEnds && (token_.is(":") || token_.is("]") || token_.is(","));
        return isOmitted ? emitConstant({}, location) : parseValueWith(Arithmetic::plain);
    };
    if (token_.is("-")) noteVersion3();
    if (token_.is("]") || (isVersion2_ && token_.is("-"))) failExpecting("an index");
    const Expression start = parsePart();
    if (!needsBothEnds && !token_.is(":")) return start;
    noteVersion3();
    expect(":");
    bool isConstant = parsePart().isConstant && start.isConstant;
    const bool hasStep = accept(":");
    if (hasStep) isConstant &= parsePart().isConstant;
    return emitComputed(Opcode::makeRange, location, 0, hasStep ? 3 : 2, isConstant);
}

Parser::Expression Parser::parseList() {
    const Location location = advance().location;
    int count = 0;
    if (allowsEmptyList_ && accept("}")) return emitConstant(Value::ofList({}), location);
    bool isConstant = true;
    do {
        isConstant &= parseValue().isConstant;
        count++;
    } while (continuesList("}"));
    expect("}");
    return emitComputed(Opcode::makeList, location, 0, count, isConstant);
}

Parser::Expression Parser::parseInitialValue(const Type& type) {
    allowsEmptyList_ = std::ranges::count(type.shape, 0) > 0;
    const Expression value = parseValueFor(type.kind);
    allowsEmptyList_ = false;
    return value;
}

}  // namespace quest::circuit
