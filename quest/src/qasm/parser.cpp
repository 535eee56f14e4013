#include "qasm/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/operations/gate_table.hpp"

namespace quest::circuit {

namespace {

Program emptyProgram(Sources sources, const Limits& limits) {
    Program program;
    program.sources = std::move(sources);
    program.limits = limits;
    for (const BuiltinGate& gate : builtinGates())
        program.gates.push_back({std::string(gate.name), gate.numParameters, gate.numQubits()});
    return program;
}

/// Whether converting `given` to `held` changed no integer, in an array or alone.
bool holdsIntegersExactly(const Value& held, const Value& given) {
    if (held.kind == Kind::list && given.kind == Kind::list)
        return std::ranges::equal(held.elements, given.elements, holdsIntegersExactly);
    if (!held.isIntegral()) return true;
    // The operator == would first convert both integers to one type, and so hide a wrap.
    if (held.kind != Kind::list && given.kind != Kind::list && given.isIntegral())
        return toWideInteger(held) == toWideInteger(given);
    return toBool(evaluate(Operator::equal, held, given));
}

}  // namespace

Program parse(std::string name, std::string text, const IncludeReader& readInclude, const Limits& limits) {
    Program program = emptyProgram({}, limits);
    const SourceFile& file = program.sources.add(std::move(name), std::move(text), limits.sourceBytes);
    try {
        Parser(program, file, readInclude).parseProgram(true);
    } catch (const Parser::NeedsVersion3&) {
        program = emptyProgram(std::move(program.sources), limits);
        Parser(program, file, readInclude).parseProgram(false);
    }
    return program;
}

Value parseInputValue(const Input& input, std::string text) {
    const bool isRegister = input.type.kind == Kind::bit && input.type.shape.size() == 1;
    if (const Value bits = bitsOfText(text); isRegister && std::ssize(bits.elements) == input.type.shape[0])
        return toInputValue(input, bits);
    Program scratch;
    const SourceFile& file =
        scratch.sources.add("<value of " + input.name + ">", std::move(text), Limits().sourceBytes);
    const Kind kind = input.type.kind;
    const bool isReal = kind == Kind::real || kind == Kind::angle || kind == Kind::complex || kind == Kind::duration;
    return toInputValue(input, Parser(scratch, file, {}).parseLoneConstant(isReal));
}

Value toInputValue(const Input& input, const Value& value) try {
    Value result = converted(value, input.type);
    if (!holdsIntegersExactly(result, value)) throw InputError("its type cannot hold that value exactly");
    return result;
} catch (const InputError& error) {
    throw InputError(fmt::format("cannot set the input '{}': {}", input.name, error.what()));
}

Parser::Parser(Program& program, const SourceFile& file, IncludeReader readInclude)
    : program_(program),
      readInclude_(std::move(readInclude)),
      lexer_(program.sources, file),
      token_(lexer_.next()),
      openFiles_{file.name} {}

void Parser::parseProgram(bool presumesVersion2) {
    if (token_.is("OPENQASM"))
        parseVersion();
    else
        isVersion2_ = isVersionPresumed_ = presumesVersion2;
    while (token_.kind != Token::Kind::end) parseStatement();
    if (program_.numQubits == 0 && program_.registers.empty())
        fail(token_.location, "this circuit has no qubits; declare some, as in 'qubit[2] q;'");
    emit(Opcode::halt, token_.location);
    findDisturbedQubits();
    settleBases();
}

Value Parser::parseLoneConstant(bool isReal) {
    Value value = takeConstant(parseValueWith(isReal ? Arithmetic::real : Arithmetic::exact), "a value");
    if (token_.kind != Token::Kind::end) failExpecting("the end of the value");
    return value;
}

Parser::Nested::Nested(Parser& parser) : parser_(parser) {
    const int limit = parser.program_.limits.nesting;
    if (parser.depth_ == limit)
        parser.fail(parser.token_.location, fmt::format("this is nested more deeply than the limit of {}", limit));
    parser.depth_++;
}

void Parser::failExpecting(std::string_view wanted) const {
    constexpr std::size_t longestQuote = 40;
    if (token_.kind == Token::Kind::end)
        fail(endOfPreviousToken_, fmt::format("expected {}, but the text ends here", wanted));
    fail(wanted == "';'" ? endOfPreviousToken_ : token_.location,
         fmt::format("expected {} before '{}'", wanted, token_.text.substr(0, longestQuote)));
}

Token Parser::advance() {
    endOfPreviousToken_ = token_.location + static_cast<Location>(token_.text.size());
    return std::exchange(token_, lexer_.next());
}

bool Parser::accept(std::string_view spelling) {
    if (!token_.is(spelling)) return false;
    advance();
    return true;
}

void Parser::expect(std::string_view spelling) {
    if (!accept(spelling)) failExpecting(fmt::format("'{}'", spelling));
}

Token Parser::expectIdentifier(std::string_view role) {
    if (token_.kind != Token::Kind::identifier) failExpecting(role);
    return advance();
}

Token Parser::expectNewName(std::string_view role) {
    if (isReserved(token_.text))
        fail(token_.location, fmt::format("'{}' is a reserved word, so it cannot be {}", token_.text, role));
    return expectIdentifier(role);
}

/// Whether another item follows the one just read. A list may end with a comma.
bool Parser::continuesList(std::string_view closer) { return accept(",") && !token_.is(closer); }

const Parser::Symbol* Parser::lookUp(std::string_view name) const {
    for (std::size_t k = scopes_.size(); k-- > 0;)
        if (const auto found = scopes_[k].find(name); found != scopes_[k].end()) return &found->second;
    return nullptr;
}

void Parser::declare(const Token& name, Symbol symbol) {
    if (!scopes_.back().emplace(name.text, std::move(symbol)).second)
        fail(name.location, fmt::format("'{}' is already declared", name.text));
}

Parser::Symbol Parser::allocate(const Type& type, Location location) {
    const bool isLocal = currentSubroutine_ || currentGate_;
    Memory& memory = isLocal ? program_.routines.back().frame : program_.globals;
    const std::int64_t limit = program_.limits.variableSize;
    const std::int64_t numCells = Memory::numCells(type, limit);
    constantWeight_ += isLocal ? numCells : 0;
    if (memory.size() + numCells > limit)
        fail(location, fmt::format("the variables have more elements than the limit of {}", limit));
    chargeForConstant(location);
    const auto cell = static_cast<std::uint32_t>(memory.allocate(type));
    return {Symbol::Role::variable, {.kind = type.kind, .isPlace = true}, {}, cell, isLocal};
}

std::uint32_t Parser::emit(Opcode opcode, Location location, std::size_t a, std::size_t b) {
    program_.code.push_back({opcode, false, location, static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b)});
    return here() - 1;
}

void Parser::emitOnCell(Opcode opcode, Location location, const Symbol& cell) {
    program_.code[emit(opcode, location, cell.index)].isLocal = cell.isLocal;
}

Parser::Expression Parser::emitConstant(Value value, Location location) {
    emit(Opcode::constant, location, program_.constants.size());
    program_.constants.push_back(std::move(value));
    if (program_.constants.back().kind == Kind::list) {
        constantWeight_ += program_.globals.weightOf(program_.constants.back());
        chargeForConstant(location);
    }
    return {.location = location, .isConstant = true};
}

/// Keeps the time and memory of a parse proportional to its text.
void Parser::chargeForConstant(Location location) {
    constexpr std::int64_t elementsPerByte = 16;
    if (constantWeight_ > program_.limits.variableSize + (elementsPerByte * program_.sources.size()))
        fail(location, "the constants, slices and local variables up to here are too large for a file of this size");
}

Parser::Expression Parser::emitComputed(Opcode opcode, Location location, std::size_t a, int numOperands,
                                        bool areConstant) {
    emit(opcode, location, a, numOperands);
    if (!areConstant) return {.location = location};
    program_.sources.at(location,
                        [&] { compute(program_.code.back(), program_.constants, program_.globals, program_); });
    Value result = std::move(program_.constants.back());
    cutBackTo({program_.code.size() - numOperands - 1, program_.constants.size() - 1});
    return emitConstant(std::move(result), location);
}

Parser::Expression Parser::emitConversion(Opcode opcode, const Expression& operand, const Type& type) {
    program_.types.push_back(type);
    const Expression result = emitComputed(opcode, operand.location, program_.types.size() - 1, 1, operand.isConstant);
    if (result.isConstant) program_.types.pop_back();
    return result;
}

Value Parser::takeConstant(const Expression& expression, std::string_view role) {
    if (!expression.isConstant)
        fail(expression.location, fmt::format("{} must be constant; declare what it uses with 'const'", role));
    Value value = std::move(program_.constants.back());
    cutBackTo({program_.code.size() - 1, program_.constants.size() - 1});
    return value;
}

void Parser::cutBackTo(const Mark& mark) {
    program_.code.resize(mark.code);
    program_.constants.resize(mark.constants);
}

}  // namespace quest::circuit
