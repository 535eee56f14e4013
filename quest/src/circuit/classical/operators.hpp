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

    // OpenQASM lacks these, which wide_integers.hpp describes.
    resize,
    wrappingAdd,
    wrappingSubtract,
    wrappingMultiply,
    wrappingDivide,
};

constexpr bool isComparison(Operator operation) {
    return operation >= Operator::equal && operation <= Operator::greaterOrEqual;
}

Value evaluate(Operator operation, const Value& operand);
Value evaluate(Operator operation, const Value& left, const Value& right);

/// The derivatives of a step with respect to its operands. If the step takes a complex z to a real number, the result
/// changes by Re(slope dz).
using Slopes = std::array<std::complex<double>, 2>;

/// Refuses a bitwise operator, which has no derivative.
Slopes slopesOf(Operator operation, std::span<const Value> operands, const Value& result);

struct Function {
    std::string_view name;
    int numArguments;
    Value (*evaluate)(std::span<const Value> arguments);
    Slopes (*slopes)(std::span<const Value> arguments,
                     const Value& result) = nullptr;  ///< Null for a function of bits.
};

std::span<const Function> functions();

/// The value of pi, tau or euler, by either of its names.
std::optional<double> namedConstant(std::string_view name);

}  // namespace quest::circuit
