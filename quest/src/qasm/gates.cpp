#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/operations/gate_table.hpp"
#include "qasm/parser.hpp"

namespace quest::circuit {

namespace {

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::int64_t numControlsOf(const GateSite& site) {
    return std::ranges::count_if(site.modifiers,
                                 [](Modifier modifier) { return modifier <= Modifier::negativeControl; });
}

/// Qiskit declares a gate for each length of delay, and tells their names apart by a number.
bool isNumberedDelay(std::string_view name) {
    constexpr std::string_view stem = "delay_";
    return name.starts_with(stem) && name.size() > stem.size() &&
           name.find_first_not_of("0123456789", stem.size()) == std::string_view::npos;
}

}  // namespace

/// Reads the parameters and operands, and declares them in a new scope.
void Parser::parseGateSignature(Gate& gate) {
    scopes_.emplace_back();
    if (accept("(")) {
        for (; !accept(")"); gate.numParameters++) {
            declare(expectIdentifier("a parameter's name"),
                    {Symbol::Role::alias, {}, {}, static_cast<std::uint32_t>(gate.numParameters), true});
            if (!token_.is(")")) expect(",");
        }
    }
    // Qiskit defines gates on no qubits, such as its global phase.
    if (token_.is("{")) return;
    do {
        const Value operand = Value::ofQubit(gate.numQubits++);
        declare(expectIdentifier("a qubit's name"),
                {.traits = {.kind = Kind::qubit}, .value = operand, .isLocal = true});
    } while (continuesList("{"));
}

void Parser::parseGateDefinition() {
    const Location location = advance().location;
    const Token name = expectNewName("a gate's name");
    if (name.is("CX")) noteVersion3();
    if (definedGates_.contains(name.text) || name.is("U") || name.is(isVersion2_ ? "CX" : "gphase"))
        fail(name.location, fmt::format("the gate '{}' is already defined", name.text));

    Gate gate{.name = std::string(name.text)};
    parseGateSignature(gate);
    currentGate_ = definedGates_[name.text] = builder_.beginGateDefinition(std::move(gate), location);

    parseBlock();
    builder_.emit(Opcode::leave, name.location);
    builder_.endRoutine();
    scopes_.pop_back();
    currentGate_.reset();
}

/// An opaque gate that matches a built-in gate stands for it. Any other opaque gate is refused when it is used.
void Parser::parseOpaque() {
    advance();
    const Token name = expectIdentifier("a gate's name");
    Gate gate;
    parseGateSignature(gate);
    scopes_.pop_back();
    expect(";");
    const int builtin = findBuiltinGate(isNumberedDelay(name.text) ? "delay" : name.text);
    const bool matches = builtin >= 0 && program_.gates[builtin].numParameters == gate.numParameters &&
                         program_.gates[builtin].numQubits == gate.numQubits;
    if (!definedGates_.emplace(name.text, matches ? builtin : -1).second)
        fail(name.location, fmt::format("the gate '{}' is already defined", name.text));
}

int Parser::findGate(const Token& name) {
    if (const auto found = definedGates_.find(name.text); found != definedGates_.end()) {
        if (found->second < 0) fail(name.location, fmt::format("'{}' is opaque, so it has no body to run", name.text));
        if (currentGate_ == found->second)
            fail(name.location, fmt::format("the gate '{}' uses itself; gates cannot be recursive", name.text));
        return found->second;
    }
    if (const auto found = usedBuiltins_.find(name.text); found != usedBuiltins_.end()) return found->second;

    if (name.is("U") && !isVersion2_) return findVersion3U();
    if (name.is("gphase")) noteVersion3();
    const int builtin = findBuiltinGate(name.text);
    if (builtin < 0) {
        std::string lower(name.text);
        std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
        if (findKeyword(name.text) != nullptr)
            fail(name.location, fmt::format("'{}' is OpenQASM 3, but this file is version 2", name.text));
        if (findBuiltinGate(lower) >= 0 || findKeyword(lower) != nullptr || lower == "openqasm")
            fail(name.location, fmt::format("'{}' is unknown; letter case matters, so write '{}'", name.text,
                                            lower == "openqasm" ? "OPENQASM" : lower));
        const bool isVariable = token_.is("=") || token_.is("[");
        fail(name.location,
             fmt::format("{} '{}' is not declared", isVariable ? "the variable" : "the gate", name.text));
    }
    const Library library = isVersionPresumed_ ? Library::language : builtinGates()[builtin].library;
    if (library == Library::qiskit && isVersion2_ && !hasStandardGates_)
        fail(name.location, fmt::format("the gate '{}' is not declared; add: include \"qelib1.inc\";", name.text));
    if (library == Library::braket && (isVersion2_ || hasStandardGates_))
        fail(name.location, fmt::format("the gate '{}' is not declared; Braket's names need OpenQASM 3 and no "
                                        "include of the standard gates",
                                        name.text));
    return usedBuiltins_[name.text] = builtin;
}

/// Returns whether the exponents are constant.
bool Parser::parseModifiers(GateSite& site) {
    bool isConstant = true;
    while (!isVersion2_) {
        if (accept("inv")) {
            site.modifiers.push_back(Modifier::inverse);
        } else if (accept("pow")) {
            expect("(");
            // pow(1/2) always means a root, although integers divide as integers elsewhere.
            Lexer ahead = lexer_;
            const Token first = token_.is("-") ? ahead.next() : token_;
            const bool isRoot = first.kind == Token::Kind::integer && ahead.next().is("/");
            isConstant &= parseValueWith(isRoot ? Arithmetic::real : Arithmetic::exact).isConstant;
            expect(")");
            site.modifiers.push_back(Modifier::power);
        } else if (token_.is("ctrl") || token_.is("negctrl")) {
            const Modifier control = advance().is("ctrl") ? Modifier::control : Modifier::negativeControl;
            const bool hasCount = accept("(");
            const std::int64_t count = hasCount ? parseSize(1, maxIndexBits, "the number of controls") : 1;
            if (hasCount) expect(")");
            site.modifiers.insert(site.modifiers.end(), count, control);
        } else {
            break;
        }
        expect("@");
    }
    return isConstant;
}

void Parser::parseGateCall() {
    GateSite site;
    bool isConstant = parseModifiers(site);
    const Token name = expectIdentifier("a gate");
    site.gate = findGate(name);

    int numParameters = 0;
    if (accept("(")) {
        for (; !accept(")"); numParameters++) {
            const Expression angle = parseValueWith(isVersion2_ ? Arithmetic::real : Arithmetic::exact);
            if (angle.isConstant) program_.sources.at(angle.location, [&] { toFiniteReal(program_.constants.back()); });
            isConstant &= angle.isConstant;
            if (!token_.is(")") && !accept(",")) failExpecting("',' or ')'");
        }
    }
    if (const int wanted = program_.gates[site.gate].numParameters; numParameters != wanted)
        fail(name.location,
             fmt::format("'{}' takes {}, not {}", name.text, counted(wanted, "parameter"), numParameters));
    skipDuration();
    for (bool isListed = !token_.is(";"); isListed; isListed = continuesList(";"), site.numOperands++)
        isConstant &= parseQubitOperand().isConstant;
    expect(";");
    emitGate(std::move(site), name.location, isConstant);
}

void Parser::emitGate(GateSite site, Location location, bool isConstant) {
    const Gate& gate = program_.gates[site.gate];
    // gphase may list the qubits that its phase belongs to.
    const std::int64_t wanted = numControlsOf(site) + gate.numQubits;
    if (gate.numQubits == 0 && gate.routine < 0 ? site.numOperands < wanted : site.numOperands != wanted)
        fail(location, fmt::format("'{}' acts on {}{}, not {}", gate.name, counted(wanted, "qubit"),
                                   wanted == gate.numQubits ? "" : " with these controls", site.numOperands));
    if (!currentGate_) noteQuantumUse(location);
    program_.sources.at(location, [&] { builder_.emitGate(std::move(site), location, isConstant); });
}

}  // namespace quest::circuit
