/** @file
 * OpenQASM's operators and built-in functions.
 *
 * Integer arithmetic is exact in 64 bits and wraps to a variable's width when it is stored. Bitwise operators keep
 * their left operand's width.
 */
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "circuit/classical/value.hpp"

namespace quest::circuit {

enum class Operator : std::uint8_t {
    add,
    subtract,
    multiply,
    divide,
    remainder,
    power,
    bitAnd,
    bitOr,
    bitXor,
    shiftLeft,
    shiftRight,
    equal,
    notEqual,
    less,
    lessOrEqual,
    greater,
    greaterOrEqual,
    isIn,
    negate,
    bitNot,
    logicalNot,
};

Value evaluate(Operator operation, const Value& operand);
Value evaluate(Operator operation, const Value& left, const Value& right);

/// A step's derivatives by its operands. Where it takes a complex z to a real, the result changes by Re(slope dz).
using Slopes = std::array<std::complex<double>, 2>;

/// Refuses an operator on bits.
Slopes slopesOf(Operator operation, std::span<const Value> operands, const Value& result);

struct Function {
    std::string_view name;
    int numArguments;
    Value (*evaluate)(std::span<const Value> arguments);
    Slopes (*slopes)(std::span<const Value> arguments, const Value& result) = nullptr;  ///< Null if it is on bits.
};

std::span<const Function> functions();

/// The value of pi, tau or euler, by either of its names.
std::optional<double> namedConstant(std::string_view name);

}  // namespace quest::circuit
