/** @file
 * OpenQASM's operators and built-in functions.
 *
 * Integers follow C99, as the specification asks. Types of 32 bits or more wrap at every step, and narrower ones are
 * promoted first. Arithmetic on promoted integers, and on those with no declared width, is exact in 64 bits.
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
    divideExactly,  ///< As `divide`, but it refuses integers that leave a remainder.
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
