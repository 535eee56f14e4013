/** @file
 * A builder's typed expressions, and the code that evaluates them.
 *
 * An expression's operands have lower numbers than it has, so every walk is a loop, however deep they nest. A use
 * leaves one placeholder in the code. The code itself is written when the circuit is finished, since only then is it
 * known which expressions are shared: those of parameters alone are then evaluated once, at the start of a run.
 */
#pragma once

#include "circuit/classical/operators.hpp"
#include "circuit/program_builder.hpp"

namespace quest::circuit {

/// Expressions are numbered from 1, and 0 stands for none.
using ExprId = std::int64_t;

struct ExprType {
    Kind kind = Kind::real;   ///< `boolean`, `unsignedInteger` or `real`.
    std::uint32_t width = 0;  ///< Of an integer.

    bool operator==(const ExprType&) const = default;

    /// The machine holds such an integer as a list of bits.
    [[nodiscard]] bool isWide() const { return width > wordBits; }
};

class Expressions {
public:
    struct Sizes {
        std::size_t nodes, uses, arrays;
    };

    [[nodiscard]] Sizes sizes() const { return {nodes_.size(), uses_.size(), arrays_.size()}; }
    void cutBackTo(const Sizes& sizes);

    // builder_expressions.cpp. Each of these throws CircuitError for an operand that is missing or of the wrong type.
    ExprId addConstant(ProgramBuilder& builder, Value value, ExprType type);
    ExprId addParameter(std::uint32_t input);
    ExprId addParameters(ProgramBuilder& builder, std::uint32_t input);
    ExprId addVariable(ProgramBuilder& builder, ExprType type);
    ExprId addBit(std::uint32_t address);
    ExprId addBits(ProgramBuilder& builder, Value references);
    ExprId addOperation(const Program& program, std::string_view spelling, ExprId first, ExprId second);
    ExprId addCast(ExprId operand, ExprType type);

    /// Each emits a placeholder for code that leaves one value or place on the stack.
    void emitAngle(ProgramBuilder& builder, ExprId angle, Location location);
    void emitCondition(ProgramBuilder& builder, ExprId condition, Location location);
    void emitPlace(ProgramBuilder& builder, ExprId place, Location location);
    void emitValueFor(ProgramBuilder& builder, ExprId place, ExprId value, Location location);

    /// Appends the code of every placeholder, and the code that starts a run, which `startPlaceholder` stands for.
    void link(ProgramBuilder& builder, std::uint32_t startPlaceholder) const;

private:
    class Linker;

    enum class Role : std::uint8_t {
        constant,  ///< Constant a.
        input,     ///< Input a.
        cell,      ///< The cell at address a.
        list,      ///< The bits whose place is constant a.

        // These have operands.
        cast,
        function,      ///< Function a.
        operation,     ///< Operator a.
        shortCircuit,  ///< `&&` if a is Operator::bitAnd, and otherwise `||`.
        index,
    };

    struct Node {
        Role role = Role::constant;
        ExprType type{};
        std::uint32_t a = 0;
        std::array<std::uint32_t, 2> operands{};
        std::array<ExprType, 2> operandTypes{};  ///< What each operand is first converted to.
        bool isPlace = false;
        bool isOutput = false;  ///< Bits of the outcome, which may hold measurements that have not been drawn.
        bool isStatic = false;  ///< A real that depends on constants and parameters alone.
        bool mayFail = false;   ///< Whether some values make its evaluation refuse the run.
    };

    enum class Mode : std::uint8_t { value, undrawn, place };

    struct Use {
        std::uint32_t placeholder = 0;
        std::uint32_t node = 0;
        Mode mode = Mode::value;
        ExprType type{};
        bool isInLoop = false;
    };

    struct ParameterArray {
        std::uint32_t input = 0;
        Cell cell{};
    };

    [[nodiscard]] const Node& at(ExprId expression) const;
    ExprId add(Node node);
    ExprId addUnary(std::string_view spelling, ExprId operand);
    ExprId addBinary(std::string_view spelling, ExprId first, ExprId second);
    ExprId addIndex(const Program& program, ExprId whole, ExprId index);
    void emitUse(ProgramBuilder& builder, ExprId expression, Mode mode, ExprType type, Location location);

    std::vector<Node> nodes_;  ///< Expression k is at k - 1.
    std::vector<Use> uses_;
    std::vector<ParameterArray> arrays_;
};

}  // namespace quest::circuit
