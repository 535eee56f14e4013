#include "qasm/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace quest::circuit {

namespace {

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
    ProgramBuilder builder({}, limits);
    const SourceFile& file = builder.sources().add(std::move(name), std::move(text), limits.sourceBytes);
    Location end = 0;
    try {
        end = Parser(builder, file, readInclude).parseProgram(true);
    } catch (const Parser::NeedsVersion3&) {
        builder = ProgramBuilder(std::move(builder.sources()), limits);
        end = Parser(builder, file, readInclude).parseProgram(false);
    }
    return std::move(builder).finish(end);
}

Value parseInputValue(const Input& input, std::string text) {
    const bool isRegister = input.type.kind == Kind::bit && input.type.shape.size() == 1;
    if (const Value bits = bitsOfText(text); isRegister && std::ssize(bits.elements) == input.type.shape[0])
        return toInputValue(input, bits);
    ProgramBuilder scratch(Sources{});
    const SourceFile& file =
        scratch.sources().add("<value of " + input.name + ">", std::move(text), Limits().sourceBytes);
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

Parser::Parser(ProgramBuilder& builder, const SourceFile& file, IncludeReader readInclude)
    : builder_(builder),
      program_(builder.program()),
      readInclude_(std::move(readInclude)),
      lexer_(program_.sources, file),
      token_(lexer_.next()),
      openFiles_{file.name} {}

Location Parser::parseProgram(bool presumesVersion2) {
    if (token_.is("OPENQASM"))
        parseVersion();
    else
        isVersion2_ = isVersionPresumed_ = presumesVersion2;
    while (token_.kind != Token::Kind::end) parseStatement();
    if (program_.numQubits == 0 && program_.registers.empty())
        fail(token_.location, "this circuit has no qubits; declare some, as in 'qubit[2] q;'");
    settleBases();
    return token_.location;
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
    Cell cell;
    program_.sources.at(location, [&] { cell = builder_.allocate(type); });
    constantWeight_ += cell.isLocal ? Memory::numCells(type, program_.limits.variableSize) : 0;
    chargeForConstant(location);
    return {Symbol::Role::variable, {.kind = type.kind, .isPlace = true}, {}, cell.address, cell.isLocal};
}

void Parser::emitOnCell(Opcode opcode, Location location, const Symbol& cell) {
    builder_.emitOnCell(opcode, location, {cell.index, cell.isLocal});
}

Parser::Expression Parser::emitConstant(Value value, Location location) {
    builder_.emitConstant(std::move(value), location);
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
    builder_.emit(opcode, location, a, numOperands);
    return areConstant ? foldLast(location) : Expression{.location = location};
}

Parser::Expression Parser::emitConversion(Opcode opcode, const Expression& operand, const Type& type) {
    builder_.emitConversion(opcode, operand.location, type);
    return operand.isConstant ? foldLast(operand.location) : Expression{.location = operand.location};
}

/// Replaces the last instruction, whose operands are constant, by its result.
Parser::Expression Parser::foldLast(Location location) {
    Value result;
    program_.sources.at(location, [&] { result = builder_.takeComputed(); });
    return emitConstant(std::move(result), location);
}

Value Parser::takeConstant(const Expression& expression, std::string_view role) {
    if (!expression.isConstant)
        fail(expression.location, fmt::format("{} must be constant; declare what it uses with 'const'", role));
    return builder_.takeConstant();
}

}  // namespace quest::circuit
