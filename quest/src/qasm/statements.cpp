#include <fmt/format.h>

#include "qasm/operator_table.hpp"
#include "qasm/parser.hpp"

namespace quest::circuit {

namespace {

bool isAssignment(const Token& token) {
    return token.kind == Token::Kind::symbol && token.text.ends_with('=') && !findBinaryOperator(token.text, false);
}

}  // namespace

const Parser::Keyword* Parser::findKeyword(std::string_view word) {
    constexpr Keyword variable{.parse = &Parser::parseVariable, .isAllowedInGate = true};
    constexpr Keyword modifier{.parse = &Parser::parseGateCall, .isAllowedInGate = true};
    constexpr Keyword pulses{.parse = &Parser::refusePulses, .isAllowedInGate = true};
    static const std::unordered_map<std::string_view, Keyword> keywords{
        {"OPENQASM", {.parse = &Parser::refuseVersion, .isInVersion2 = true}},
        {"include", {.parse = &Parser::parseInclude, .isInVersion2 = true, .isGlobalOnly = true}},
        {"qreg", {.parse = &Parser::parseOldRegister, .isInVersion2 = true, .isGlobalOnly = true}},
        {"creg", {.parse = &Parser::parseOldRegister, .isInVersion2 = true}},
        {"gate", {.parse = &Parser::parseGateDefinition, .isInVersion2 = true, .isGlobalOnly = true}},
        {"opaque", {.parse = &Parser::parseOpaque, .isInVersion2 = true, .isGlobalOnly = true}},
        {"measure", {.parse = &Parser::parseMeasureStatement, .isInVersion2 = true}},
        {"reset", {.parse = &Parser::parseReset, .isInVersion2 = true}},
        {"barrier", {.parse = &Parser::parseIdling, .isInVersion2 = true, .isAllowedInGate = true}},
        {"if", {.parse = &Parser::parseIf, .isInVersion2 = true, .isAllowedInGate = true}},
        {"#pragma", {.parse = &Parser::parsePragma, .isInVersion2 = true, .isAllowedInGate = true}},
        {"pragma", {.parse = &Parser::parsePragma, .isAllowedInGate = true}},
        {"qubit", {.parse = &Parser::parseQubits, .isGlobalOnly = true}},
        {"input", {.parse = &Parser::parseInput, .isGlobalOnly = true}},
        {"output", {.parse = &Parser::parseOutput, .isGlobalOnly = true}},
        {"def", {.parse = &Parser::parseSubroutine, .isGlobalOnly = true}},
        {"extern", {.parse = &Parser::parseExtern, .isGlobalOnly = true}},
        {"const", {.parse = &Parser::parseConstant, .isAllowedInGate = true}},
        {"let", {.parse = &Parser::parseAlias, .isAllowedInGate = true}},
        {"for", {.parse = &Parser::parseFor, .isAllowedInGate = true}},
        {"while", {.parse = &Parser::parseWhile, .isAllowedInGate = true}},
        {"switch", {.parse = &Parser::parseSwitch, .isAllowedInGate = true}},
        {"break", {.parse = &Parser::parseLoopExit, .isAllowedInGate = true}},
        {"continue", {.parse = &Parser::parseLoopExit, .isAllowedInGate = true}},
        {"return", {.parse = &Parser::parseReturn}},
        {"end", {.parse = &Parser::parseEnd}},
        {"delay", {.parse = &Parser::parseIdling, .isAllowedInGate = true}},
        {"nop", {.parse = &Parser::parseIdling, .isAllowedInGate = true}},
        {"box", {.parse = &Parser::parseBox, .isAllowedInGate = true}},
        {"bit", variable},
        {"bool", variable},
        {"int", variable},
        {"uint", variable},
        {"angle", variable},
        {"float", variable},
        {"complex", variable},
        {"duration", variable},
        {"stretch", variable},
        {"array", variable},
        {"ctrl", modifier},
        {"negctrl", modifier},
        {"inv", modifier},
        {"pow", modifier},
        {"cal", pulses},
        {"defcal", pulses},
        {"defcalgrammar", pulses},
    };
    const auto found = keywords.find(word);
    return found == keywords.end() ? nullptr : &found->second;
}

bool Parser::isReserved(std::string_view word) const {
    if (const Keyword* keyword = findKeyword(word)) return keyword->isInVersion2 || !isVersion2_;
    return word == "pi" || (!isVersion2_ && (word == "in" || word == "else" || word == "true" || word == "false"));
}

void Parser::parseStatement() {
    const Nested nested(*this);
    if (token_.kind != Token::Kind::identifier) {
        if (token_.is("{")) {
            noteVersion3();
            parseBlock();
        } else if (token_.is("@")) {  // An annotation.
            noteVersion3();
            lexer_.takeLine();
            advance();
            parseStatement();
        } else if (!accept(";")) {
            failExpecting("a statement");
        }
        return;
    }
    const Keyword* keyword = findKeyword(token_.text);
    if (keyword != nullptr && !keyword->isInVersion2 && !definedGates_.contains(token_.text)) noteVersion3();
    const Symbol* symbol = keyword != nullptr ? nullptr : lookUp(token_.text);
    if (keyword != nullptr && (keyword->isInVersion2 || !isVersion2_)) {
        parseKeywordStatement(*keyword);
    } else if (symbol != nullptr && symbol->role >= Symbol::Role::subroutine) {
        builder_.emit(Opcode::discard, parseExpression().location);
        expect(";");
    } else if (symbol != nullptr && (peek().is("[") || isAssignment(peek()))) {
        parseAssignment();
    } else {
        parseGateCall();
    }
}

void Parser::parseKeywordStatement(const Keyword& keyword) {
    if (currentGate_ && !keyword.isAllowedInGate)
        fail(token_.location, fmt::format("'{}' cannot appear in the gate '{}'; is a '}}' missing?", token_.text,
                                          program_.gates[*currentGate_].name));
    if (keyword.isGlobalOnly && scopes_.size() > 1)
        fail(token_.location, fmt::format("'{}' can appear only outside every block", token_.text));
    (this->*keyword.parse)();
}

void Parser::parseBlock() {
    const Location opening = token_.location;
    expect("{");
    scopes_.emplace_back();
    while (!accept("}")) {
        if (token_.kind == Token::Kind::end) fail(opening, "this '{' is never closed");
        parseStatement();
    }
    scopes_.pop_back();
}

void Parser::parseScopedStatement() {
    scopes_.emplace_back();
    parseStatement();
    scopes_.pop_back();
}

void Parser::parseAssignment() {
    noteVersion3();
    const Token name = token_;
    const bool isIndexed = peek().is("[");
    const Expression target = parsePostfix();
    if (!target.isPlace || target.isReadOnly)
        fail(name.location, fmt::format("'{}' is not a variable that can be assigned here", name.text));
    if (!isAssignment(token_)) failExpecting("'='");
    const Token symbol = advance();
    if (symbol.is("=") && isVersion2_ && !token_.is("measure")) {
        parseWordFor(isIndexed);
    } else if (symbol.is("=")) {
        parseValueFor(target.kind);
    } else {
        builder_.emit(Opcode::duplicate, symbol.location);
        toValue(target);
        parseValue();
        const BinaryOperator* found = findBinaryOperator(symbol.text.substr(0, symbol.text.size() - 1), false);
        emitComputed(Opcode::binary, symbol.location, static_cast<std::size_t>(found->operation), 2, false);
    }
    expect(";");
    builder_.emit(Opcode::store, name.location);
}

/// Version 2 has assignments only in Quantinuum's extension. The target takes the low bits of the result.
void Parser::parseWordFor(bool isOneBit) {
    const std::uint32_t width = isOneBit ? 1 : wordBits;
    const Expression value = parseValueWith(Arithmetic::words);
    // A literal may be wider than a word.
    if (isOneBit || !value.isConstant) emitConversion(Opcode::convert, value, {Kind::unsignedInteger, width});
}

/// A chain of `else if` is read in a loop, so its length does not count as nesting.
void Parser::parseIf() {
    std::vector<std::uint32_t> exits;
    while (true) {
        advance();
        expect("(");
        const std::uint32_t skip = builder_.emit(Opcode::jumpIfFalse, parseValue().location);
        expect(")");
        parseScopedStatement();
        const bool hasElse = token_.is("else");
        if (hasElse) noteVersion3();
        if (hasElse) exits.push_back(builder_.emit(Opcode::jump, advance().location));
        builder_.landHere(skip);
        if (hasElse && token_.is("if")) continue;
        if (hasElse) parseScopedStatement();
        break;
    }
    for (const std::uint32_t exit : exits) builder_.landHere(exit);
}

void Parser::parseWhile() {
    const Location location = advance().location;
    const std::uint32_t top = builder_.here();
    expect("(");
    builder_.beginWhile(top, parseValue().location, location);
    expect(")");
    parseScopedStatement();
    builder_.endLoop();
}

void Parser::parseFor() {
    const Location location = advance().location;
    const Type type = isAtType() ? parseType() : Type{Kind::integer};
    const Token name = expectNewName("a loop variable's name");
    expect("in");
    if (accept("[")) {
        parseSelector(true);
        expect("]");
    } else if (token_.is("{") && peek().is("}")) {
        parseInitialValue({type.kind, type.width, {0}});
    } else {
        parseValue();
    }
    program_.sources.at(location, [&] { builder_.beginFor(location); });
    scopes_.emplace_back();
    emitOnCell(Opcode::reference, location, declareVariable(name, type));
    builder_.emit(Opcode::storeReversed, name.location);
    parseScopedStatement();
    builder_.endLoop();
    scopes_.pop_back();
}

void Parser::parseLoopExit() {
    const Token keyword = advance();
    if (!builder_.isInLoop()) fail(keyword.location, fmt::format("'{}' is outside every loop", keyword.text));
    builder_.emitLoopExit(keyword.is("break"), keyword.location);
    expect(";");
}

void Parser::parseSwitch() {
    const Location location = advance().location;
    expect("(");
    parseValue();
    expect(")");
    const Symbol subject = allocate({}, location);
    emitOnCell(Opcode::bind, location, subject);
    expect("{");
    std::vector<std::uint32_t> exits;
    while (token_.is("case")) {
        const Location label = advance().location;
        emitOnCell(Opcode::alias, label, subject);
        std::vector<Value> values;
        do values.push_back(takeConstant(parseValue(), "a case"));
        while (continuesList("{"));
        emitConstant(Value::ofList(std::move(values)), label);
        emitComputed(Opcode::binary, label, static_cast<std::size_t>(Operator::isIn), 2, false);
        const std::uint32_t skip = builder_.emit(Opcode::jumpIfFalse, label);
        parseBlock();
        exits.push_back(builder_.emit(Opcode::jump, label));
        builder_.landHere(skip);
    }
    if (accept("default")) parseBlock();
    expect("}");
    for (const std::uint32_t exit : exits) builder_.landHere(exit);
}

void Parser::parseReturn() {
    const Location location = advance().location;
    if (!currentSubroutine_) fail(location, "'return' is outside every subroutine");
    const Type& result = subroutines_.back().result;
    if (token_.is(";") != (result.kind == Kind::none))
        fail(location, token_.is(";") ? "this subroutine must return a value" : "this subroutine returns no value");
    if (result.kind == Kind::none)
        emitConstant({}, location);
    else
        emitConversion(Opcode::convert, parseValueFor(result.kind), result);
    expect(";");
    builder_.emit(Opcode::leave, location);
}

void Parser::parseEnd() {
    noteQuantumUse(token_.location);
    builder_.emit(Opcode::halt, advance().location);
    expect(";");
}

}  // namespace quest::circuit
