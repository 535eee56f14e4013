#include "circuit/builder_expressions.hpp"

#include <algorithm>

#include "circuit/builder_checks.hpp"

namespace quest::circuit {

namespace {

constexpr ExprType boolType{Kind::boolean};
constexpr ExprType realType{Kind::real};

/// What an operator takes, which also settles the type of its result.
enum class Family : std::uint8_t { arithmetic, power, bitwise, shift, equality, order, logical };

struct Spelling {
    std::string_view text;
    Family family;
    Operator operation;
    Operator wideOperation = operation;
};

constexpr auto spellings = std::to_array<Spelling>({
    {"+", Family::arithmetic, Operator::add, Operator::wrappingAdd},
    {"-", Family::arithmetic, Operator::subtract, Operator::wrappingSubtract},
    {"*", Family::arithmetic, Operator::multiply, Operator::wrappingMultiply},
    {"/", Family::arithmetic, Operator::divide, Operator::wrappingDivide},
    {"**", Family::power, Operator::power},
    {"&", Family::bitwise, Operator::bitAnd},
    {"|", Family::bitwise, Operator::bitOr},
    {"^", Family::bitwise, Operator::bitXor},
    {"<<", Family::shift, Operator::shiftLeft},
    {">>", Family::shift, Operator::shiftRight},
    {"==", Family::equality, Operator::equal},
    {"!=", Family::equality, Operator::notEqual},
    {"<", Family::order, Operator::less},
    {"<=", Family::order, Operator::lessOrEqual},
    {">", Family::order, Operator::greater},
    {">=", Family::order, Operator::greaterOrEqual},
    {"&&", Family::logical, Operator::bitAnd},
    {"||", Family::logical, Operator::bitOr},
});

constexpr auto functionNames =
    std::to_array<std::string_view>({"abs", "sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sqrt"});

std::string_view nameOf(ExprType type) {
    if (type.kind == Kind::unsignedInteger) return "an integer";
    return type.kind == Kind::real ? "a real" : "a bool";
}

bool admits(Family family, ExprType first, ExprType second) {
    const bool hasBool = first == boolType || second == boolType;
    const bool hasReal = first == realType || second == realType;
    if (family == Family::logical || family == Family::bitwise) return !hasReal;
    if (family == Family::shift) return !hasReal && first != boolType;
    return family == Family::equality ? !hasBool || !hasReal : !hasBool;
}

ExprType commonTypeOf(Family family, ExprType first, ExprType second) {
    if (family == Family::logical) return boolType;
    if (family == Family::power || first == realType || second == realType) return realType;
    return first.width >= second.width ? first : second;
}

/// A real may be too large for an integer, and a wide integer for a real.
bool conversionMayFail(ExprType from, ExprType to) {
    return (from == realType && to.kind == Kind::unsignedInteger) || (from.isWide() && to == realType);
}

std::uint32_t narrowed(ExprId expression) { return static_cast<std::uint32_t>(expression); }

}  // namespace

void Expressions::cutBackTo(const Sizes& sizes) {
    nodes_.resize(sizes.nodes);
    uses_.resize(sizes.uses);
    arrays_.resize(sizes.arrays);
}

const Expressions::Node& Expressions::at(ExprId expression) const {
    if (expression < 1 || expression > std::ssize(nodes_))
        refuseAs(Fault::operand, "there is no expression {}; use one of this builder's {}, numbered from 1", expression,
                 nodes_.size());
    return nodes_[expression - 1];
}

ExprId Expressions::add(Node node) {
    if (nodes_.size() >= INT32_MAX)
        refuseAs(Fault::limit, "there are more expressions than the limit of {}", INT32_MAX);
    if (node.role >= Role::cast) node.isStatic = node.type == realType;
    for (int k = 0; k < 2 && node.operands.at(k) != 0; k++) {
        const Node& operand = at(node.operands.at(k));
        node.isStatic &= operand.isStatic;
        node.mayFail |= operand.mayFail || conversionMayFail(operand.type, node.operandTypes.at(k));
    }
    nodes_.push_back(node);
    return std::ssize(nodes_);
}

ExprId Expressions::addConstant(ProgramBuilder& builder, Value value, ExprType type) {
    return add({.type = type, .a = builder.addConstant(std::move(value)), .isStatic = type == realType});
}

ExprId Expressions::addParameter(std::uint32_t input) {
    return add({.role = Role::input, .a = input, .isStatic = true});
}

ExprId Expressions::addParameters(ProgramBuilder& builder, std::uint32_t input) {
    const Type& type = builder.program().inputs[input].type;
    const Cell cell = builder.allocate(type);
    arrays_.push_back({input, cell});
    const ExprId first = std::ssize(nodes_) + 1;
    for (std::uint32_t k = 0; k < type.shape[0]; k++)
        add({.role = Role::cell, .a = cell.address + 1 + k, .isStatic = true});
    return first;
}

ExprId Expressions::addVariable(ProgramBuilder& builder, ExprType type) {
    if (!type.isWide()) {
        const Cell cell = builder.allocate({type.kind, type.width});
        return add({.role = Role::cell, .type = type, .a = cell.address, .isPlace = true});
    }
    const Value place = Value::ofReference(builder.allocate({Kind::bit, 0, {type.width}}).address);
    return add({.role = Role::list, .type = type, .a = builder.addConstant(place), .isPlace = true});
}

ExprId Expressions::addBit(std::uint32_t address) {
    return add({.role = Role::cell, .type = boolType, .a = address, .isPlace = true, .isOutput = true});
}

ExprId Expressions::addBits(ProgramBuilder& builder, Value references) {
    const ExprType type{Kind::unsignedInteger, static_cast<std::uint32_t>(references.elements.size())};
    const std::uint32_t place = builder.addConstant(std::move(references));
    return add({.role = Role::list, .type = type, .a = place, .isPlace = true, .isOutput = true});
}

ExprId Expressions::addCast(ExprId operand, ExprType type) {
    static_cast<void>(at(operand));
    return add({.role = Role::cast, .type = type, .operands = {narrowed(operand), 0}, .operandTypes = {type, {}}});
}

ExprId Expressions::addOperation(const Program& program, std::string_view spelling, ExprId first, ExprId second) {
    if (second == 0) return addUnary(spelling, first);
    return spelling == "[]" ? addIndex(program, first, second) : addBinary(spelling, first, second);
}

ExprId Expressions::addUnary(std::string_view spelling, ExprId operand) {
    const ExprType given = at(operand).type;
    Node node{.role = Role::operation, .operands = {narrowed(operand), 0}};
    if (spelling == "!" || spelling == "~") {
        node.type = spelling == "!" || given == realType ? boolType : given;
        node.a = static_cast<std::uint32_t>(node.type == boolType ? Operator::logicalNot : Operator::bitNot);
    } else if (spelling == "-") {
        node.a = static_cast<std::uint32_t>(Operator::negate);
    } else if (std::ranges::count(functionNames, spelling) > 0) {
        node.role = Role::function;
        node.a = narrowed(std::ranges::find(functions(), spelling, &Function::name) - functions().begin());
    } else {
        refuseAs(Fault::operand,
                 "'{}' is not an operation on one operand; those are - ! ~ abs sin cos tan arcsin arccos arctan exp "
                 "log sqrt",
                 spelling);
    }
    if (given == (node.type == realType ? boolType : realType))
        refuseAs(Fault::operand, "'{}' cannot take {}; cast it first", spelling, nameOf(given));
    node.operandTypes[0] = node.type;
    return add(node);
}

ExprId Expressions::addBinary(std::string_view spelling, ExprId first, ExprId second) {
    const ExprType left = at(first).type;
    const ExprType right = at(second).type;
    const auto* const found = std::ranges::find(spellings, spelling, &Spelling::text);
    if (found == spellings.end())
        refuseAs(Fault::operand,
                 "'{}' is not an operation on two operands; those are + - * / ** & | ^ << >> == != < <= > >= && || []",
                 spelling);
    const Family family = found->family;
    if (!admits(family, left, right))
        refuseAs(Fault::operand, "'{}' cannot take {} and {}; cast them first", spelling, nameOf(left), nameOf(right));

    const ExprType common = family == Family::shift ? left : commonTypeOf(family, left, right);
    const ExprType secondType = family == Family::shift ? right : common;
    // Skipping the second operand shows only if that could fail, and evaluating it always keeps shared code short.
    return add(
        {.role = family == Family::logical && at(second).mayFail ? Role::shortCircuit : Role::operation,
         .type = family == Family::equality || family == Family::order ? boolType : common,
         .a = static_cast<std::uint32_t>(common.isWide() ? found->wideOperation : found->operation),
         .operands = {narrowed(first), narrowed(second)},
         .operandTypes = {common, secondType},
         .mayFail = (spelling == "/" && common != realType) || (family == Family::shift && right.width >= wordBits)});
}

ExprId Expressions::addIndex(const Program& program, ExprId whole, ExprId index) {
    const Node& integer = at(whole);
    const Node& position = at(index);
    if (integer.type.kind != Kind::unsignedInteger || position.type.kind != Kind::unsignedInteger)
        refuseAs(Fault::operand, "'[]' cannot take {} and {}; give it two integers", nameOf(integer.type),
                 nameOf(position.type));
    if (position.role == Role::constant && !position.type.isWide())
        if (const std::uint64_t value = program.constants[position.a].word(); value >= integer.type.width)
            refuseAs(Fault::operand, "there is no bit {} in an integer of {} bits; use an index from 0 to {}", value,
                     integer.type.width, integer.type.width - 1);
    return add({.role = Role::index,
                .type = boolType,
                .operands = {narrowed(whole), narrowed(index)},
                .operandTypes = {integer.type, position.type},
                .isPlace = integer.isPlace,
                .isOutput = integer.isOutput,
                .mayFail = position.role != Role::constant});
}

void Expressions::emitUse(ProgramBuilder& builder, ExprId expression, Mode mode, ExprType type, Location location) {
    uses_.push_back({builder.emit(Opcode::jump, location), narrowed(expression), mode, type, builder.isInLoop()});
}

void Expressions::emitAngle(ProgramBuilder& builder, ExprId angle, Location location) {
    if (at(angle).type == boolType)
        refuseAs(Fault::operand, "an angle or a power must be a number, but expression {} is a bool; cast it", angle);
    emitUse(builder, angle, Mode::value, realType, location);
}

void Expressions::emitCondition(ProgramBuilder& builder, ExprId condition, Location location) {
    emitUse(builder, condition, Mode::value, at(condition).type, location);
}

void Expressions::emitPlace(ProgramBuilder& builder, ExprId place, Location location) {
    if (!at(place).isPlace)
        refuseAs(Fault::operand, "expression {} cannot be stored to; use a variable, bits, or one bit of either",
                 place);
    emitUse(builder, place, Mode::place, at(place).type, location);
}

void Expressions::emitValueFor(ProgramBuilder& builder, ExprId place, ExprId value, Location location) {
    const Node& target = at(place);
    const Node& source = at(value);
    if (source.type == realType && target.type != realType)
        refuseAs(Fault::operand, "expression {} is a real, which cannot be stored to {}; cast it first", value,
                 nameOf(target.type));
    // A measurement that is only copied from bit to bit stays undrawn, so that it can still count as terminal.
    const bool isCopy = source.isOutput && target.isOutput && source.type == target.type;
    emitUse(builder, value, isCopy ? Mode::undrawn : Mode::value, target.type, location);
}

}  // namespace quest::circuit
