#include <fmt/format.h>

#include <algorithm>

#include "circuit/classical/durations.hpp"
#include "qasm/parser.hpp"

namespace quest::circuit {

namespace {

struct TypeName {
    std::string_view name;
    Kind kind;
};

constexpr auto typeNames = std::to_array<TypeName>({
    {"bit", Kind::bit},
    {"bool", Kind::boolean},
    {"int", Kind::integer},
    {"uint", Kind::unsignedInteger},
    {"angle", Kind::angle},
    {"float", Kind::real},
    {"complex", Kind::complex},
    {"duration", Kind::duration},
    {"stretch", Kind::duration},
    {"array", Kind::list},
});

constexpr int maxDimensions = 7;

}  // namespace

bool Parser::isAtType() const {
    return !isVersion2_ && std::ranges::find(typeNames, token_.text, &TypeName::name) != typeNames.end();
}

std::int64_t Parser::parseSize(std::int64_t least, std::int64_t most, std::string_view role) {
    const Expression expression = parseValue();
    const Value value = takeConstant(expression, role);
    std::int64_t size = 0;
    program_.sources.at(expression.location, [&] { size = toInteger(value); });
    if (size < least || size > most)
        fail(expression.location, fmt::format("{} must be from {} to {}, but this is {}", role, least, most, size));
    return size;
}

/// A size of zero is allowed, since Qiskit writes empty bit and qubit registers.
std::vector<std::int64_t> Parser::parseRegisterShape(Kind kind) {
    if (!accept("[")) return {};
    const Limits& limits = program_.limits;
    const std::int64_t size =
        parseSize(0, kind == Kind::bit ? limits.variableSize : limits.qubits, "a register's size");
    expect("]");
    return {size};
}

Type Parser::parseType() {
    const Nested nested(*this);
    if (!isAtType()) failExpecting("a type");
    if (token_.is("array")) return parseArrayType(false);
    Type type{std::ranges::find(typeNames, advance().text, &TypeName::name)->kind};
    if (type.kind == Kind::bit) {
        type.shape = parseRegisterShape(Kind::bit);
    } else if (type.kind != Kind::boolean && type.kind != Kind::duration && accept("[")) {
        if (type.kind == Kind::complex && !token_.is("float")) failExpecting("'float'");
        type.width = type.kind == Kind::complex ? parseType().width : parseSize(1, wordBits, "a number's width");
        expect("]");
    }
    return type;
}

Type Parser::parseArrayType(bool isReference) {
    const Location location = token_.location;
    expect("array");
    expect("[");
    if (token_.is("array")) failExpecting("the type of the elements");
    Type type = parseType();
    expect(",");
    std::vector<std::int64_t> shape;
    if (isReference && accept("#dim")) {
        expect("=");
        shape.assign(parseSize(1, maxDimensions, "the number of dimensions"), -1);
    } else {
        do shape.push_back(parseSize(0, program_.limits.variableSize, "an array's size"));
        while (continuesList("]"));
    }
    expect("]");
    if (shape.size() > maxDimensions) fail(location, fmt::format("an array has at most {} dimensions", maxDimensions));
    type.shape.insert(type.shape.begin(), shape.begin(), shape.end());
    const std::int64_t limit = program_.limits.variableSize;
    if (!isReference && Memory::numCells(type, limit) > limit)
        fail(location, fmt::format("this array has more elements than the limit of {}", limit));
    return type;
}

Parser::Symbol Parser::declareVariable(const Token& name, const Type& type) {
    Symbol symbol = allocate(type, name.location);
    declare(name, symbol);
    const std::int64_t size = type.shape.empty() ? 1 : type.shape[0];
    if (scopes_.size() == 1 && type.kind == Kind::bit && type.shape.size() <= 1)
        builder_.declareBits(std::string(name.text), {symbol.index}, size);
    return symbol;
}

void Parser::parseVariable() {
    const bool isStretch = token_.is("stretch");
    const Type type = parseType();
    const Token name = expectNewName("a variable's name");
    const bool isInitialised = isStretch || token_.is("=");
    Location location = name.location;
    if (accept("="))
        location = parseInitialValue(type).location;
    else if (isStretch)
        emitConstant(unknownDuration(), location);
    expect(";");
    const Symbol symbol = declareVariable(name, type);
    emitOnCell(isInitialised ? Opcode::reference : Opcode::clear, location, symbol);
    if (isInitialised) builder_.emit(Opcode::storeReversed, location);
}

void Parser::parseConstant() {
    advance();
    const Type type = parseType();
    const Token name = expectNewName("a constant's name");
    expect("=");
    Value value = takeConstant(emitConversion(Opcode::convert, parseInitialValue(type), type), "a constant's value");
    expect(";");
    if (type.kind == Kind::bit || type.shape.empty()) {
        declare(name, {.traits = {.isReadOnly = true}, .value = std::move(value)});
        return;
    }
    // An array is kept in memory, so that using one element does not copy them all.
    Symbol symbol = allocate(type, name.location);
    symbol.traits.isReadOnly = true;
    emitConstant(std::move(value), name.location);
    emitOnCell(Opcode::reference, name.location, symbol);
    builder_.emit(Opcode::storeReversed, name.location);
    declare(name, std::move(symbol));
}

void Parser::parseInput() {
    advance();
    const Type type = parseType();
    const Token name = expectNewName("an input's name");
    expect(";");
    emitOnCell(Opcode::reference, name.location, declareVariable(name, type));
    builder_.emit(Opcode::input, name.location, builder_.declareInput(std::string(name.text), type));
    builder_.emit(Opcode::store, name.location);
}

void Parser::parseOutput() {
    advance();
    parseVariable();
}

void Parser::declareQubits(const Token& name, const std::vector<std::int64_t>& shape) {
    if (hasPhysicalQubits_)
        fail(name.location, "a circuit that uses physical qubits, such as $0, cannot declare others");
    const auto size = static_cast<std::uint32_t>(shape.empty() ? 1 : shape[0]);
    int first = 0;
    program_.sources.at(name.location, [&] { first = builder_.declareQubits(size, name.location); });
    declare(name, {.traits = {.kind = Kind::qubit},
                   .value = shape.empty() ? Value::ofQubit(first) : Value{Kind::qubitRegister, size, first}});
}

void Parser::parseQubits() {
    advance();
    const std::vector<std::int64_t> shape = parseRegisterShape(Kind::qubit);
    const Token name = expectNewName("a register's name");
    if (token_.is("[")) fail(token_.location, fmt::format("the size goes before the name: qubit[2] {};", name.text));
    declareQubits(name, shape);
    expect(";");
}

void Parser::parseOldRegister() {
    const Token keyword = advance();
    const Token name = expectNewName("a register's name");
    if (keyword.is("qreg"))
        declareQubits(name, parseRegisterShape(Kind::qubit));
    else
        emitOnCell(Opcode::clear, name.location, declareVariable(name, {Kind::bit, 0, parseRegisterShape(Kind::bit)}));
    expect(";");
}

/// Qiskit writes overlapping registers as sets of single qubits or bits.
Parser::Expression Parser::parseAliasSet() {
    const Location location = advance().location;
    if (accept("}")) {
        emitConstant({Kind::qubitRegister}, location);
        return {.location = location, .kind = Kind::qubit, .isConstant = true};
    }
    Expression set = parsePostfix();
    int count = 1;
    for (; continuesList("}"); count++) {
        const Expression member = parsePostfix();
        if (member.kind != set.kind || member.isPlace != set.isPlace)
            fail(member.location, "the members of an alias must be of one type");
        set.isConstant &= member.isConstant;
        set.isReadOnly |= member.isReadOnly;
    }
    expect("}");
    emitComputed(Opcode::makeList, location, 0, count, set.isConstant);
    return set;
}

void Parser::parseAlias() {
    advance();
    const Token name = expectNewName("an alias's name");
    expect("=");
    const Expression target = token_.is("{") ? parseAliasSet() : parseExpression();
    if (target.kind != Kind::qubit && !target.isPlace) fail(target.location, "'let' needs qubits or a variable");
    expect(";");
    Symbol symbol{.isLocal = currentSubroutine_ || currentGate_};
    if (target.isConstant) {
        symbol.value = takeConstant(target, "an alias");
    } else {
        symbol = allocate({}, name.location);
        symbol.role = Symbol::Role::alias;
        emitOnCell(Opcode::bind, name.location, symbol);
    }
    symbol.traits = target;
    declare(name, std::move(symbol));
}

Parser::Parameter Parser::parseParameter(Token& name) {
    Parameter parameter;
    const bool isOldStyle = token_.is("qreg") || token_.is("creg");
    if (isOldStyle || token_.is("qubit")) {
        parameter.type.kind = advance().is("creg") ? Kind::bit : Kind::qubit;
        parameter.isReference = parameter.type.kind == Kind::qubit;
        if (!isOldStyle) parameter.type.shape = parseRegisterShape(Kind::qubit);
    } else if (token_.is("readonly") || token_.is("mutable")) {
        parameter.isReadOnly = advance().is("readonly");
        parameter.isReference = true;
        parameter.type = parseArrayType(true);
    } else {
        parameter.type = parseType();
    }
    name = expectNewName("a parameter's name");
    if (isOldStyle) parameter.type.shape = parseRegisterShape(parameter.type.kind);
    return parameter;
}

void Parser::parseSubroutine() {
    const std::uint32_t routine = builder_.beginSubroutine(advance().location);
    const Token name = expectNewName("a subroutine's name");
    declare(name, {.role = Symbol::Role::subroutine, .index = static_cast<std::uint32_t>(subroutines_.size())});
    currentSubroutine_ = subroutines_.size();
    Subroutine& subroutine = subroutines_.emplace_back();
    subroutine.routine = routine;
    scopes_.emplace_back();

    std::vector<Symbol> cells;
    expect("(");
    while (!accept(")")) {
        Token parameterName;
        const Parameter parameter = parseParameter(parameterName);
        Symbol& cell = cells.emplace_back(allocate(parameter.isReference ? Type{} : parameter.type, name.location));
        if (parameter.isReference) cell.role = Symbol::Role::alias;
        const Kind kind = parameter.type.kind;
        cell.traits = {.kind = kind, .isPlace = kind != Kind::qubit, .isReadOnly = parameter.isReadOnly};
        subroutine.isQuantum |= kind == Kind::qubit;
        subroutine.parameters.push_back(parameter);
        declare(parameterName, cell);
        if (!token_.is(")")) expect(",");
    }
    if (accept("->")) subroutine.result = parseType();

    for (; !cells.empty(); cells.pop_back()) {
        const Symbol& cell = cells.back();
        emitOnCell(cell.role == Symbol::Role::alias ? Opcode::bind : Opcode::reference, name.location, cell);
        if (cell.role != Symbol::Role::alias) builder_.emit(Opcode::storeReversed, name.location);
    }
    parseBlock();
    emitConstant({}, name.location);
    builder_.emit(subroutine.result.kind == Kind::none ? Opcode::leave : Opcode::lackResult, name.location);
    builder_.endRoutine();
    scopes_.pop_back();
    currentSubroutine_.reset();
}

/// An extern declaration is accepted and only a call to it is refused, since a file may declare more than it uses.
void Parser::parseExtern() {
    advance();
    declare(expectNewName("a function's name"), {.role = Symbol::Role::external});
    while (!token_.is(";") && token_.kind != Token::Kind::end) advance();
    expect(";");
}

}  // namespace quest::circuit
