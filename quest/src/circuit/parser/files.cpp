#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "circuit/parser/parser.hpp"

namespace quest::circuit {

namespace {

/// Braket's first operand is a matrix's highest bit, and ours is the lowest.
Mask reversed(Mask index, int numQubits) {
    Mask result = 0;
    for (const int position : BitsOf(index)) result |= bit(numQubits - 1 - position);
    return result;
}

Matrix unitaryOf(const std::vector<std::vector<Value>>& rows) {
    const std::size_t size = rows.size();
    const auto isFull = [&](const std::vector<Value>& row) { return row.size() == size; };
    if (size < 2 || size > bit(maxOperationTargets) || countBits(size) != 1 || !std::ranges::all_of(rows, isFull))
        throw InputError(fmt::format("a unitary must be a square matrix on 1 to {} qubits", maxOperationTargets));
    const int numQubits = lowestBit(size);
    Matrix matrix;
    for (Mask row = 0; row < size; row++)
        for (Mask column = 0; column < size; column++)
            matrix.emplace_back(toComplex(rows[reversed(row, numQubits)][reversed(column, numQubits)]));
    if (!(distance(product(matrix, adjoint(matrix)), identityMatrix(powerOfTwo(numQubits))) < typedMatrixTolerance))
        throw InputError("this matrix is not unitary");
    return matrix;
}

}  // namespace

void Parser::parseVersion() {
    advance();
    const Token number = token_;
    if (number.kind != Token::Kind::integer && number.kind != Token::Kind::real) failExpecting("a version number");
    isVersion2_ = number.is("2") || number.is("2.0");
    if (!isVersion2_ && !number.is("3") && !number.text.starts_with("3."))
        fail(number.location, fmt::format("OpenQASM {} is unknown; the versions are 2.0 and 3", number.text));
    hasVersion_ = true;
    advance();
    expect(";");
}

void Parser::refuseVersion() { fail(token_.location, "the version must be the first statement of its file"); }

void Parser::refusePulses() {
    fail(token_.location,
         fmt::format("'{}' is pulse-level code, which a gate simulator cannot run; define a 'gate'", token_.text));
}

void Parser::parseInclude() {
    advance();
    if (token_.kind != Token::Kind::string) failExpecting("a file name in quotes");
    const Token name = advance();
    const std::string_view file = name.text.substr(1, name.text.size() - 2);
    if (file == "qelib1.inc" || file == "stdgates.inc") {
        if (!hasVersion_ && !hasStandardGates_) isVersion2_ = file == "qelib1.inc";
        hasStandardGates_ = true;
    } else {
        if (!token_.is(";")) expect(";");
        parseIncluded(name, (std::filesystem::path(openFiles_.back()).parent_path() / file).string());
    }
    expect(";");
}

void Parser::parseIncluded(const Token& name, const std::string& path) {
    const Limits& limits = program_.limits;
    const auto isThis = [normal = std::filesystem::path(path).lexically_normal()](const std::filesystem::path& open) {
        return open.lexically_normal() == normal;
    };
    if (std::ranges::any_of(openFiles_, isThis)) fail(name.location, fmt::format("{} includes itself", name.text));
    if (std::ssize(openFiles_) > limits.includeDepth)
        fail(name.location, fmt::format("includes are nested more deeply than the limit of {}", limits.includeDepth));
    if (++numIncludes_ > limits.includes)
        fail(name.location, fmt::format("there are more includes than the limit of {}", limits.includes));

    const SourceFile* file = nullptr;
    program_.sources.at(name.location, [&] {
        file = &program_.sources.add(path, readInclude_(path), limits.sourceBytes, name.location);
    });
    const Lexer outerLexer = std::exchange(lexer_, Lexer(program_.sources, *file));
    const Token outerToken = std::exchange(token_, lexer_.next());
    openFiles_.push_back(path);
    if (token_.is("OPENQASM")) {
        const bool wasVersion2 = isVersion2_;
        parseVersion();
        isVersion2_ = wasVersion2;
    }
    while (token_.kind != Token::Kind::end) parseStatement();
    openFiles_.pop_back();
    lexer_ = outerLexer;
    token_ = outerToken;
}

/// A pragma is skipped unless it is one of Braket's that change the state.
void Parser::parsePragma() {
    const Lexer afterKeyword = lexer_;
    const std::string_view line = lexer_.takeLine();
    const auto isBraket = [&](std::string_view command) {
        std::string_view rest = line;
        return std::ranges::all_of(std::array{std::string_view("braket"), command}, [&](std::string_view word) {
            rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
            return std::exchange(rest, rest.substr(std::min(word.size(), rest.size()))).starts_with(word);
        });
    };
    if (isBraket("noise"))
        fail(token_.location, "Braket's noise pragmas are not supported; describe the noise in a noise file");
    if (isBraket("unitary")) {
        lexer_ = afterKeyword;
        parseUnitaryPragma();
    } else {
        advance();
    }
}

void Parser::parseUnitaryPragma() {
    const Location location = advance().location;
    for (const char* word : {"braket", "unitary", "(", "["}) expect(word);
    std::vector<std::vector<Value>> rows;
    do {
        expect("[");
        rows.emplace_back();
        do rows.back().push_back(takeConstant(parseValue(), "an element of a unitary"));
        while (continuesList("]"));
        expect("]");
    } while (continuesList("]"));
    expect("]");
    expect(")");

    Gate gate{"unitary"};
    program_.sources.at(location, [&] { gate.matrix = unitaryOf(rows); });
    gate.numQubits = lowestBit(rows.size());
    GateSite site{static_cast<int>(program_.gates.size())};
    program_.gates.push_back(std::move(gate));
    bool isConstant = true;
    do {
        isConstant &= parseQubitOperand().isConstant;
        site.numOperands++;
    } while (accept(","));
    emitGate(std::move(site), location, isConstant);
}

}  // namespace quest::circuit
