#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "circuit/classical/durations.hpp"
#include "qasm/parser.hpp"

namespace quest::circuit {

namespace {

struct Unit {
    std::string_view name;
    double seconds;
};

constexpr auto units =
    std::to_array<Unit>({{"ns", 1e-9}, {"us", 1e-6}, {"\u00b5s", 1e-6}, {"\u03bcs", 1e-6}, {"ms", 1e-3}, {"s", 1}});

int baseOf(std::string_view digits) {
    const char prefix = digits.size() > 1 ? digits[1] : '0';
    if (prefix == 'x' || prefix == 'X') return 16;
    if (prefix == 'o' || prefix == 'O') return 8;
    return prefix == 'b' || prefix == 'B' ? 2 : 10;
}

/// The bits of a literal that is too wide for any integer type, so that it can be compared with a wide bit register.
Value wideBitsOf(std::string_view digits, int base) {
    constexpr std::size_t maxDigits = 4096;
    if (digits.size() > maxDigits) throw InputError(fmt::format("a number may have at most {} digits", maxDigits));
    std::vector<int> bits;
    for (const char& digit : digits) {
        int carry = 0;
        std::from_chars(&digit, &digit + 1, carry, base);
        for (std::size_t k = 0; k < bits.size() || carry != 0; k++, carry /= 2) {
            if (k == bits.size()) bits.push_back(0);
            carry += bits[k] * base;
            bits[k] = carry % 2;
        }
    }
    Value value = Value::ofList({});
    for (const int set : bits) value.elements.push_back(Value::ofBit(set != 0));
    return value;
}

Value valueOfNumber(std::string_view text, bool isReal) {
    if (text.find('_') != std::string_view::npos) {
        std::string plain(text);
        std::erase(plain, '_');
        return valueOfNumber(plain, isReal);
    }
    const char* const end = text.data() + text.size();
    const int base = baseOf(text);
    if (isReal && base == 10) {
        double real = 0;
        if (std::from_chars(text.data(), text.data() + text.size(), real).ec == std::errc()) return Value::ofReal(real);
        if (text.find('-') != std::string_view::npos) return Value::ofReal(0);
        throw InputError("this number is too large for a float");
    }
    const std::string_view digits = text.substr(base == 10 ? 0 : 2);
    std::uint64_t word = 0;
    const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), word, base);
    if (stop != end || digits.empty()) throw InputError(fmt::format("this is not a number in base {}", base));
    if (error != std::errc()) return wideBitsOf(digits, base);
    return {.kind = word > INT64_MAX ? Kind::unsignedInteger : Kind::integer,
            .integer = static_cast<std::int64_t>(word),
            .isLiteral = true};
}

}  // namespace

Parser::Expression Parser::parsePrimary() {
    switch (token_.kind) {
        case Token::Kind::integer:
        case Token::Kind::real:
            return parseNumber();
        case Token::Kind::identifier:
            return parseName();
        case Token::Kind::physicalQubit:
            return parsePhysicalQubit();
        case Token::Kind::string: {
            Value bits = bitsOfText(token_.text.substr(1, token_.text.size() - 2));
            if (bits.kind == Kind::none) fail(token_.location, "a bit string may hold only 0, 1 and _");
            return emitConstant(std::move(bits), advance().location);
        }
        default:
            break;
    }
    if (token_.is("{")) return parseList();
    if (!accept("(")) failExpecting("an expression");
    const Expression inner = parseExpression();
    expect(")");
    return inner;
}

Parser::Expression Parser::parseNumber() {
    const Token number = advance();
    Value value;
    program_.sources.at(number.location, [&] {
        value = valueOfNumber(number.text, number.kind == Token::Kind::real || arithmetic_ == Arithmetic::real);
        if (token_.kind != Token::Kind::identifier) return;
        if (accept("im")) {
            value = Value::ofComplex({0, toReal(value)});
        } else if (accept("dt")) {
            value = durationOf(0, toReal(value));
        } else if (const auto* unit = std::ranges::find(units, token_.text, &Unit::name); unit != units.end()) {
            advance();
            value = durationOf(toReal(value) * unit->seconds);
        }
    });
    return emitConstant(std::move(value), number.location);
}

Parser::Expression Parser::parseName() {
    if (const Symbol* symbol = lookUp(token_.text)) {
        const Token name = advance();
        if (symbol->role == Symbol::Role::external)
            fail(name.location,
                 fmt::format("'{}' is extern, so it has no body to run; define it with 'def'", name.text));
        return symbol->role == Symbol::Role::subroutine ? parseCall(name, symbol->index) : emitSymbol(*symbol, name);
    }
    if (const auto constant = namedConstant(token_.text))
        return emitConstant(Value::ofReal(*constant), advance().location);
    if (token_.is("measure")) return parseMeasurement();
    if (findKeyword(token_.text) != nullptr) noteVersion3();
    if (isAtType()) return parseCast();

    const Token name = advance();
    if (name.is("true") || name.is("false")) return emitConstant(Value::ofBool(name.is("true")), name.location);
    if (name.is("sizeof")) return parseSizeOf(name);
    if (name.is("durationof")) return parseDurationOf(name);
    const auto function = std::ranges::find(functions(), name.text, &Function::name);
    if (function == functions().end()) fail(name.location, fmt::format("'{}' is not declared", name.text));
    return parseFunction(name, *function);
}

Parser::Expression Parser::emitSymbol(const Symbol& symbol, const Token& name) {
    Expression expression = symbol.traits;
    expression.location = name.location;
    const bool isShared = !symbol.isLocal && (expression.kind == Kind::qubit || expression.kind == Kind::bit);
    if (isShared && currentGate_)
        fail(name.location, fmt::format("a gate can use only its own qubits, and '{}' is not one of them", name.text));
    if (isShared) noteQuantumUse(name.location);
    if (currentGate_ && !symbol.isLocal) expression.isReadOnly = true;

    expression.isConstant = symbol.role == Symbol::Role::constant;
    if (expression.isConstant) {
        emitConstant(symbol.value, name.location);
    } else if (symbol.role == Symbol::Role::variable && !symbol.isLocal) {
        expression.isConstant = emitConstant(Value::ofReference(symbol.index), name.location).isConstant;
    } else {
        emitOnCell(symbol.role == Symbol::Role::alias ? Opcode::alias : Opcode::reference, name.location, symbol);
    }
    return expression;
}

Parser::Expression Parser::parseCall(const Token& name, std::size_t subroutine) {
    const Subroutine& callee = subroutines_[subroutine];
    const auto refuseCount = [&] {
        const std::size_t count = callee.parameters.size();
        fail(name.location, fmt::format("'{}' takes {} argument{}", name.text, count, count == 1 ? "" : "s"));
    };
    expect("(");
    for (const Parameter& parameter : callee.parameters) {
        if (token_.is(")")) refuseCount();
        if (parameter.isReference) {
            const Expression argument = parameter.type.kind == Kind::qubit ? parseQubitOperand() : parseExpression();
            if (argument.kind != parameter.type.kind)
                fail(argument.location, "expected an array variable of the type that the subroutine declares");
            if (argument.isReadOnly && !parameter.isReadOnly && argument.kind != Kind::qubit)
                fail(argument.location, "this array is read-only, but the subroutine declares it mutable");
            emitConversion(Opcode::expect, argument, parameter.type);
        } else {
            emitConversion(Opcode::convert, parseValueFor(parameter.type.kind), parameter.type);
        }
        if (!token_.is(")")) expect(",");
    }
    if (!accept(")")) refuseCount();
    if (callee.isQuantum) noteQuantumUse(name.location);
    if (callee.measures) noteMeasurement();
    builder_.emit(Opcode::call, name.location, callee.routine);
    return {.location = name.location, .kind = callee.result.kind == Kind::bit ? Kind::bit : Kind::none};
}

Parser::Expression Parser::parseFunction(const Token& name, const Function& function) {
    expect("(");
    bool isConstant = true;
    for (int k = 0; k < function.numArguments; k++) {
        if (k > 0) expect(",");
        isConstant &= parseValue().isConstant;
    }
    expect(")");
    return emitComputed(Opcode::function, name.location, &function - functions().data(), function.numArguments,
                        isConstant);
}

Parser::Expression Parser::parseCast() {
    const Type type = parseType();
    expect("(");
    // A cast shows that an integer division is meant. Where literals are real, they stay so.
    const Expression operand = parseValueWith(arithmetic_ == Arithmetic::real ? Arithmetic::real : Arithmetic::plain);
    expect(")");
    return emitConversion(Opcode::convert, operand, type);
}

Parser::Expression Parser::parseSizeOf(const Token& name) {
    expect("(");
    bool isConstant = parseExpression().isConstant;
    isConstant &= (accept(",") ? parseValue() : emitConstant(Value::ofInteger(0), name.location)).isConstant;
    expect(")");
    return emitComputed(Opcode::sizeOf, name.location, 0, 2, isConstant);
}

/// Only a device knows how long gates take, so the block is checked and dropped.
Parser::Expression Parser::parseDurationOf(const Token& name) {
    expect("(");
    const ProgramBuilder::Mark start = builder_.mark();
    const bool hadMeasurement = program_.hasMeasurement;
    const std::size_t numHiddenLoops = builder_.hideLoops();
    const Arithmetic outer = std::exchange(arithmetic_, Arithmetic::plain);
    parseBlock();
    arithmetic_ = outer;
    builder_.showLoops(numHiddenLoops);
    builder_.setHasMeasurement(hadMeasurement);
    builder_.cutBackTo(start);
    expect(")");
    return emitConstant(unknownDuration(), name.location);
}

}  // namespace quest::circuit
