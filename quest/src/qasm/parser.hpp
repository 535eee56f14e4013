/** @file
 * The parser's state. It makes one pass and gives code to a ProgramBuilder as it goes, with no syntax tree.
 *
 * One grammar serves both versions. Version 2 reserves fewer words, and its gates' parameters have `^` as a power and
 * no integer division.
 * Text with no version is read as version 2 until it uses something of version 3's, and is then read again.
 * Each group of methods below has its own source file.
 */
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "circuit/classical/operators.hpp"
#include "circuit/program_builder.hpp"
#include "qasm/lexer.hpp"
#include "qasm/parse.hpp"

namespace quest::circuit {

class Parser {
public:
    /// Thrown when text that was presumed to be version 2 is not.
    struct NeedsVersion3 : std::exception {};

    Parser(ProgramBuilder& builder, const SourceFile& file, IncludeReader readInclude);

    /// Returns the location of the text's end.
    Location parseProgram(bool presumesVersion2);
    Value parseLoneConstant(bool isReal);

private:
    /// What the code of an expression leaves on the stack.
    struct Expression {
        Location location = 0;
        Kind kind = Kind::none;   ///< The kind of the value or of its elements; `none` if known only at run time.
        bool isConstant = false;  ///< The code is one `constant` instruction, which names the last constant.
        bool isPlace = false;
        bool isReadOnly = false;
    };

    struct Symbol {
        enum class Role : std::uint8_t { constant, variable, alias, subroutine, external };

        Role role = Role::constant;
        Expression traits{};
        Value value{};            ///< Of a constant.
        std::uint32_t index = 0;  ///< A cell, or an entry of `subroutines_`.
        bool isLocal = false;
    };

    struct Parameter {
        Type type;
        bool isReference = false;
        bool isReadOnly = false;
    };

    struct Subroutine {
        std::uint32_t routine = 0;
        std::vector<Parameter> parameters{};
        Type result{};
        bool isQuantum = false;  ///< It uses qubits or global bits, so no gate may call it.
        bool measures = false;
    };

    struct Keyword {
        void (Parser::*parse)();
        bool isInVersion2 = false;
        bool isGlobalOnly = false;
        bool isAllowedInGate = false;
    };

    /// How the numbers of an expression are read and divided.
    enum class Arithmetic : std::uint8_t {
        plain,  ///< Integers divide as integers.
        exact,  ///< An integer division that leaves a remainder is refused.
        real,   ///< As `exact`, but decimal literals are floats.
        words,  ///< As in Quantinuum's assignments: a register is a uint[64], and `^` is an exclusive or.
    };

    /// Counts one level against the limit on nesting, which bounds the parser's own recursion.
    class Nested {
    public:
        explicit Nested(Parser& parser);
        Nested(const Nested&) = delete;
        Nested& operator=(const Nested&) = delete;
        ~Nested() { parser_.depth_--; }

    private:
        Parser& parser_;
    };

    // parser.cpp: tokens, names and code.
    [[noreturn]] void fail(Location location, std::string_view cause) const { program_.sources.fail(location, cause); }
    [[noreturn]] void failExpecting(std::string_view wanted) const;
    Token advance();
    [[nodiscard]] Token peek() const { return Lexer(lexer_).next(); }
    bool accept(std::string_view spelling);
    void expect(std::string_view spelling);
    Token expectIdentifier(std::string_view role);
    Token expectNewName(std::string_view role);
    bool continuesList(std::string_view closer);
    [[nodiscard]] const Symbol* lookUp(std::string_view name) const;
    void declare(const Token& name, Symbol symbol);
    Symbol allocate(const Type& type, Location location);
    void emitOnCell(Opcode opcode, Location location, const Symbol& cell);
    Expression emitConstant(Value value, Location location);
    Expression emitComputed(Opcode opcode, Location location, std::size_t a, int numOperands, bool areConstant);
    Expression emitConversion(Opcode opcode, const Expression& operand, const Type& type);
    Value takeConstant(const Expression& expression, std::string_view role);
    Expression foldLast(Location location);
    void chargeForConstant(Location location);

    // files.cpp: the version and includes.
    void parseVersion();
    void noteVersion3() const;
    void parseInclude();
    void parseIncluded(const Token& name, const std::string& path);
    void parseText(const Token& name, const std::string& path, std::string text);
    void refuseVersion();
    void refusePulses();

    // pragmas.cpp
    void parsePragma();
    Matrix parseMatrix(int maxQubits);
    Matrix parseMatrixArgument(int maxQubits);
    void parseUnitaryPragma(Location location);
    std::shared_ptr<const Channel> parseNamedChannel(const Token& name);
    std::shared_ptr<const Channel> parseKrausChannel(Location location);
    void parseNoisePragma(Location location);
    std::vector<int> parsePragmaQubits(bool isList);
    void parseResultObservable();
    void parseResultPragma(Location endOfLine);
    void settleBases();

    // expressions.cpp
    Expression parseExpression();
    Expression parseValue() { return toValue(parseExpression()); }
    Expression parseValueWith(Arithmetic arithmetic);
    Expression parseValueFor(Kind destination);
    Expression toValue(Expression expression);
    Expression parseBinary(int minPrecedence);
    Expression parseShortCircuit(const Expression& left, const Token& symbol, int precedence);
    Expression parseUnary();
    Expression parsePostfix();
    Expression parseSelector(bool needsBothEnds);
    Expression parseList();
    Expression parseInitialValue(const Type& type);

    // primaries.cpp
    Expression parsePrimary();
    Expression parseNumber();
    Expression parseName();
    Expression emitSymbol(const Symbol& symbol, const Token& name);
    Expression parseCall(const Token& name, std::size_t subroutine);
    Expression parseFunction(const Token& name, const Function& function);
    Expression parseCast();
    Expression parseSizeOf(const Token& name);
    Expression parseDurationOf(const Token& name);

    // declarations.cpp
    [[nodiscard]] bool isAtType() const;
    Type parseType();
    Type parseArrayType(bool isReference);
    std::int64_t parseSize(std::int64_t least, std::int64_t most, std::string_view role);
    std::vector<std::int64_t> parseRegisterShape(Kind kind);
    Symbol declareVariable(const Token& name, const Type& type);
    void declareQubits(const Token& name, const std::vector<std::int64_t>& shape);
    void parseVariable();
    void parseConstant();
    void parseInput();
    void parseOutput();
    void parseQubits();
    void parseOldRegister();
    Expression parseAliasSet();
    void parseAlias();
    Parameter parseParameter(Token& name);
    void parseSubroutine();
    void parseExtern();

    // statements.cpp
    [[nodiscard]] static const Keyword* findKeyword(std::string_view word);
    [[nodiscard]] bool isReserved(std::string_view word) const;
    void parseStatement();
    void parseKeywordStatement(const Keyword& keyword);
    void parseBlock();
    void parseScopedStatement();
    void parseAssignment();
    void parseWordFor(bool isOneBit);
    void parseIf();
    void parseWhile();
    void parseFor();
    void parseLoopExit();
    void parseSwitch();
    void parseReturn();
    void parseEnd();

    // gates.cpp
    void parseGateSignature(Gate& gate);
    void parseGateDefinition();
    void parseOpaque();
    [[nodiscard]] int findGate(const Token& name);
    bool parseModifiers(GateSite& site);
    void parseGateCall();
    void emitGate(GateSite site, Location location, bool isConstant);

    // quantum.cpp
    Expression emitQubit(std::int64_t qubit, Location location);
    Expression parseQubitOperand();
    Expression parsePhysicalQubit();
    Expression parseMeasurement();
    void parseMeasureStatement();
    void parseReset();
    void skipDuration();
    void parseIdling();
    void parseBox();
    void noteQuantumUse(Location location);
    void noteMeasurement();

    ProgramBuilder& builder_;
    const Program& program_;
    IncludeReader readInclude_;
    Lexer lexer_;
    Token token_;
    Location endOfPreviousToken_ = 0;
    int depth_ = 0;

    bool isVersion2_ = false;
    bool isVersionPresumed_ = false;  ///< Version 2 is only a guess so far.
    bool hasVersion_ = false;
    bool hasStandardGates_ = false;
    bool hasPhysicalQubits_ = false;
    bool allowsEmptyList_ = false;  ///< Elsewhere, `{}` would pass for no bits, and so for 0.
    Arithmetic arithmetic_ = Arithmetic::plain;
    std::vector<std::string> openFiles_;
    int numIncludes_ = 0;
    std::int64_t constantWeight_ = 0;

    std::vector<std::unordered_map<std::string_view, Symbol>> scopes_{1};
    std::unordered_map<std::string_view, int> definedGates_;  ///< -1 for an opaque gate.
    std::unordered_map<std::string_view, int> usedBuiltins_;
    std::vector<Subroutine> subroutines_;
    std::vector<MeasurementBasis> requestedBases_;  ///< An entry with no qubits applies to every qubit.
    std::map<std::pair<std::string_view, std::vector<double>>, std::shared_ptr<const Channel>> namedChannels_;
    std::optional<std::size_t> currentSubroutine_;
    std::optional<std::size_t> currentGate_;
};

}  // namespace quest::circuit
