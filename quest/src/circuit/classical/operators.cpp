#include "circuit/classical/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <compare>

#include "circuit/classical/durations.hpp"
#include "circuit/classical/wide_integers.hpp"
#include "core/base/errors.hpp"

namespace quest::circuit {

namespace {

using enum Operator;

bool isWord(const Value& value) {
    return value.kind == Kind::integer || value.kind == Kind::unsignedInteger || value.kind == Kind::angle;
}

Value fromWide(WideInteger wide) {
    const auto word = static_cast<std::uint64_t>(wide);
    return wrapped(wide == word && wide > INT64_MAX ? Kind::unsignedInteger : Kind::integer, 0, word);
}

/// C promotes an integer type of fewer bits to `int` before it computes.
constexpr std::uint32_t minUnpromotedBits = 32;

bool keepsItsType(const Value& value) {
    return (value.kind == Kind::integer || value.kind == Kind::unsignedInteger) && value.width >= minUnpromotedBits;
}

/// A variable with no declared width has 64 bits, so it does not give way to a narrower operand.
bool takesOtherType(const Value& value) {
    return !keepsItsType(value) && (!isWord(value) || value.width != 0 || value.isLiteral);
}

struct IntegerType {
    Kind kind;
    std::uint32_t width;

    [[nodiscard]] Value wrap(WideInteger wide) const { return wrapped(kind, width, static_cast<std::uint64_t>(wide)); }
    [[nodiscard]] WideInteger convert(const Value& value) const { return toWideInteger(wrap(toWideInteger(value))); }
};

/// C's usual arithmetic conversions: the wider type wins, and of two as wide, the unsigned one. It gives nothing if the
/// arithmetic is exact instead.
std::optional<IntegerType> commonTypeOf(const Value& left, const Value& right) {
    const auto rankOf = [](const Value& value) {
        return keepsItsType(value) ? (2 * value.width) + (value.kind == Kind::unsignedInteger ? 1 : 0) : 0;
    };
    const Value& greater = rankOf(left) >= rankOf(right) ? left : right;
    const Value& lesser = &greater == &left ? right : left;
    if (!keepsItsType(greater) || !lesser.isIntegral() || lesser.elements.size() > greater.width) return std::nullopt;
    const IntegerType type{greater.kind, greater.width};
    if (keepsItsType(lesser)) return type;
    if (!takesOtherType(lesser) && type.width < wordBits) return std::nullopt;
    const WideInteger number = toWideInteger(lesser);
    const WideInteger half = WideInteger{1} << (type.width - 1);
    if (number < -half || number >= (type.kind == Kind::integer ? half : 2 * half)) return std::nullopt;
    return type;
}

Value promoted(Value result, const Value& left, const Value& right) {
    result.isLiteral = takesOtherType(left) && takesOtherType(right);
    return result;
}

Value realArithmetic(Operator operation, double a, double b) {
    switch (operation) {
        case add:
            return Value::ofReal(a + b);
        case subtract:
            return Value::ofReal(a - b);
        case multiply:
            return Value::ofReal(a * b);
        case divide:
            return Value::ofReal(a / b);
        case remainder:
            return Value::ofReal(std::fmod(a, b));
        default:
            return Value::ofReal(std::pow(a, b));
    }
}

Value complexArithmetic(Operator operation, std::complex<double> a, std::complex<double> b) {
    switch (operation) {
        case add:
            return Value::ofComplex(a + b);
        case subtract:
            return Value::ofComplex(a - b);
        case multiply:
            return Value::ofComplex(a * b);
        case divide:
            return Value::ofComplex(a / b);
        case power:
            return Value::ofComplex(std::pow(a, b));
        default:
            throw InputError("complex numbers have no remainder");
    }
}

/// A power that is a fraction, or too large for an integer, is a float.
Value integerPower(WideInteger base, WideInteger exponent) {
    const double estimate = std::pow(static_cast<double>(base), static_cast<double>(exponent));
    if (exponent < 0 || std::abs(estimate) >= 0x1p64) return Value::ofReal(estimate);
    if (base >= -1 && base <= 1) return Value::ofInteger(static_cast<std::int64_t>(estimate));
    WideInteger result = 1;
    for (; exponent > 0; exponent--) result *= base;
    return fromWide(result);
}

Value integerArithmetic(Operator operation, WideInteger a, WideInteger b) {
    if (b == 0 && (operation == divide || operation == remainder)) throw InputError("integer division by zero");
    switch (operation) {
        case add:
            return fromWide(a + b);
        case subtract:
            return fromWide(a - b);
        case multiply: {
            WideInteger product = 0;
            __builtin_mul_overflow(a, b, &product);
            return fromWide(product);
        }
        case divide:
            return fromWide(a / b);
        case remainder:
            return fromWide(a % b);
        default:
            return integerPower(a, b);
    }
}

/// By repeated squaring, which keeps the low 64 bits right.
std::uint64_t wrappedPower(std::uint64_t base, WideInteger exponent) {
    std::uint64_t result = 1;
    for (; exponent > 0; exponent /= 2, base *= base)
        if (exponent % 2 == 1) result *= base;
    return result;
}

/// A power has the type of its base, as a shift does, so that `2 ** k` does not wrap at the width of k.
Value integralArithmetic(Operator operation, const Value& left, const Value& right) {
    if (operation == power && keepsItsType(left) && toWideInteger(right) >= 0)
        return wrapped(left.kind, left.width, wrappedPower(left.word(), toWideInteger(right)));
    if (const auto type = commonTypeOf(left, right); type && operation != power)
        return type->wrap(integerArithmetic(operation, type->convert(left), type->convert(right)).word());
    return promoted(integerArithmetic(operation, toWideInteger(left), toWideInteger(right)), left, right);
}

/// Angles wrap at a full turn. Mixed with floats, they count as floats.
std::optional<Value> angleArithmetic(Operator operation, const Value& left, const Value& right) {
    if (left.kind != Kind::angle)
        return operation == multiply && left.isIntegral() ? angleArithmetic(operation, right, left) : std::nullopt;
    if (right.kind == Kind::angle) {
        if (operation == multiply || operation == power) return std::nullopt;
        const std::uint32_t width = left.numBits() > right.numBits() ? left.width : right.width;
        const Value result = integerArithmetic(operation, converted(left, Kind::angle, width).word(),
                                               converted(right, Kind::angle, width).word());
        return wrapped(operation == divide ? Kind::unsignedInteger : Kind::angle, width, result.word());
    }
    if (!right.isIntegral() || (operation != multiply && operation != divide)) return std::nullopt;
    return wrapped(Kind::angle, left.width, integerArithmetic(operation, left.word(), toWideInteger(right)).word());
}

Value arithmetic(Operator operation, const Value& left, const Value& right) {
    if (left.isIntegral() && right.isIntegral()) return integralArithmetic(operation, left, right);
    if (left.kind == Kind::duration || right.kind == Kind::duration)
        if (auto result = durationArithmetic(operation, left, right)) return *result;
    if (left.kind == Kind::complex || right.kind == Kind::complex)
        return complexArithmetic(operation, toComplex(left), toComplex(right));
    if (left.kind == Kind::angle || right.kind == Kind::angle)
        if (auto result = angleArithmetic(operation, left, right)) return *result;
    return realArithmetic(operation, toReal(left), toReal(right));
}

/// Tools disagree on whether 1/2 is 0 or 0.5, so where a real number is wanted the program must say which it means.
Value exactQuotient(const Value& left, const Value& right) {
    Value quotient = arithmetic(divide, left, right);
    if (!quotient.isIntegral() || arithmetic(remainder, left, right).integer == 0) return quotient;
    const double real = toReal(left) / toReal(right);
    if (left.kind == Kind::angle)
        throw InputError(
            fmt::format("angles divide as integers, so this gives {0} and not {1}; write float(a)/float(b) "
                        "for {1}, or uint(a/b) for {0}",
                        quotient.word(), real));
    throw InputError(
        fmt::format("{0}/{1} is an integer division, which gives {2} and not {3}; write {0}.0/{1} or "
                    "float({0})/{1} for {3}, or int({0}/{1}) for {2}",
                    toWideInteger(left), toWideInteger(right), toWideInteger(quotient), real));
}

std::uint64_t combineWords(Operator operation, std::uint64_t a, std::uint64_t b) {
    return operation == bitAnd ? a & b : (operation == bitOr ? a | b : a ^ b);
}

std::uint64_t wordOf(const Value& value) {
    return isWord(value) ? value.word() : static_cast<std::uint64_t>(toWideInteger(value));
}

Value bitwise(Operator operation, const Value& left, const Value& right) {
    if (left.isBits() && right.isBits() && left.elements.size() == right.elements.size()) {
        Value result = left;
        for (std::size_t k = 0; k < left.elements.size(); k++)
            result.elements[k] = bitwise(operation, left.elements[k], right.elements[k]);
        return result;
    }
    const std::uint64_t word = combineWords(operation, wordOf(left), wordOf(right));
    if (left.kind == Kind::angle) return wrapped(left.kind, left.width, word);
    if (const auto type = commonTypeOf(left, right)) return type->wrap(word);
    if (isWord(left) && left.kind == right.kind && left.width == right.width)
        return promoted(wrapped(left.kind, left.width, word), left, right);
    const auto isOneBit = [](const Value& value) { return value.kind == Kind::bit || value.kind == Kind::boolean; };
    if (isOneBit(left) && isOneBit(right)) return Value::ofBit(word != 0);
    const bool isSigned = toWideInteger(left) < 0 || toWideInteger(right) < 0;
    return promoted(fromWide(isSigned ? WideInteger{static_cast<std::int64_t>(word)} : WideInteger{word}), left, right);
}

Value shifted(Operator operation, const Value& value, std::int64_t distance) {
    if (distance < 0) throw InputError(fmt::format("cannot shift by the negative distance {}", distance));
    if (value.isBits()) {
        Value result = value;
        const std::int64_t size = std::ssize(value.elements);
        const std::int64_t offset = std::min(distance, size) * (operation == shiftLeft ? -1 : 1);
        for (std::int64_t k = 0; k < size; k++)
            result.elements[k] =
                k + offset >= 0 && k + offset < size ? value.elements[k + offset] : Value::ofBit(false);
        return result;
    }
    const Value operand = isWord(value) ? value : Value::ofInteger(toInteger(value));
    const WideInteger wide = operand.kind == Kind::integer ? WideInteger{operand.integer} : WideInteger{operand.word()};
    distance = std::min<std::int64_t>(distance, wordBits);
    const auto word = static_cast<std::uint64_t>(operation == shiftLeft ? wide << distance : wide >> distance);
    return promoted(wrapped(operand.kind, operand.width, word), value, value);
}

/// Compares bit by bit, since a bit register may be wider than any integer.
std::partial_ordering compareIntegral(const Value& left, const Value& right) {
    if (left.elements.size() <= wordBits && right.elements.size() <= wordBits)
        return toWideInteger(left) <=> toWideInteger(right);
    if (!left.isBits()) return 0 <=> compareIntegral(right, left);
    if (!right.isBits() && toWideInteger(right) < 0) return std::partial_ordering::greater;
    const Value other = right.isBits() ? right : toBits(right, wordBits);
    const auto bitOf = [](const Value& bits, std::size_t k) {
        return k < bits.elements.size() ? bits.elements[k].integer : 0;
    };
    for (std::size_t k = std::max(left.elements.size(), other.elements.size()); k-- > 0;)
        if (bitOf(left, k) != bitOf(other, k)) return bitOf(left, k) <=> bitOf(other, k);
    return std::partial_ordering::equivalent;
}

std::partial_ordering compare(const Value& left, const Value& right) {
    if (const auto type = commonTypeOf(left, right)) return type->convert(left) <=> type->convert(right);
    if (left.isIntegral() && right.isIntegral()) return compareIntegral(left, right);
    if (left.kind == Kind::duration && right.kind == Kind::duration) return compareDurations(left, right);
    if (left.kind == Kind::complex || right.kind == Kind::complex)
        return toComplex(left) == toComplex(right) ? std::partial_ordering::equivalent
                                                   : std::partial_ordering::unordered;
    return toReal(left) <=> toReal(right);
}

Slopes slopesOfPower(std::complex<double> base, std::complex<double> exponent, const Value& result) {
    const std::complex<double> value = toComplex(result);
    const bool isReal = result.kind != Kind::complex;
    const std::complex<double> lower =
        isReal || base == 0.0 ? std::pow(base.real(), exponent.real() - 1) : value / base;
    const std::complex<double> logarithm = isReal ? std::log(base.real()) : std::log(base);
    return {exponent == 0.0 ? 0 : exponent * lower, value == 0.0 ? 0 : value * logarithm};
}

}  // namespace

Slopes slopesOf(Operator operation, std::span<const Value> operands, const Value& result) {
    const std::complex<double> left = toComplex(operands.front());
    const std::complex<double> right = toComplex(operands.back());
    switch (operation) {
        case negate:
            return {-1, 0};
        case add:
            return {1, 1};
        case subtract:
            return {1, -1};
        case multiply:
            return {right, left};
        case divide:
        case divideExactly:
            return {1.0 / right, -left / (right * right)};
        case remainder:
            return {1, -std::round((left.real() - toReal(result)) / right.real())};
        case power:
            return slopesOfPower(left, right, result);
        default:
            refuseDiscreteUse();
    }
}

Value evaluate(Operator operation, const Value& operand) {
    if (operation == logicalNot) return Value::ofBool(!toBool(operand));
    if (operation == negate) {
        if (operand.kind == Kind::angle) return wrapped(Kind::angle, operand.width, 0 - operand.word());
        if (operand.kind == Kind::complex) return Value::ofComplex(-operand.number);
        if (operand.kind == Kind::duration) return durationOf(-operand.number.real(), -operand.number.imag());
        if (keepsItsType(operand)) return wrapped(operand.kind, operand.width, 0 - operand.word());
        if (operand.isIntegral()) return promoted(fromWide(-toWideInteger(operand)), operand, operand);
        return Value::ofReal(-toReal(operand));
    }
    if (isWord(operand)) return promoted(wrapped(operand.kind, operand.width, ~operand.word()), operand, operand);
    if (!operand.isIntegral()) throw InputError(fmt::format("'~' needs bits, but this is {}", describe(operand)));
    Value result = operand;
    result.integer = operand.kind == Kind::list ? 0 : operand.integer ^ 1;
    for (Value& bit : result.elements) bit.integer ^= 1;
    return result;
}

Value evaluate(Operator operation, const Value& left, const Value& right) {
    switch (operation) {
        case bitAnd:
        case bitOr:
        case bitXor:
            return bitwise(operation, left, right);
        case divideExactly:
            return exactQuotient(left, right);
        case shiftLeft:
        case shiftRight:
            return shifted(operation, left, toInteger(right));
        case equal:
            return Value::ofBool(std::is_eq(compare(left, right)));
        case notEqual:
            return Value::ofBool(std::is_neq(compare(left, right)));
        case less:
            return Value::ofBool(std::is_lt(compare(left, right)));
        case lessOrEqual:
            return Value::ofBool(std::is_lteq(compare(left, right)));
        case greater:
            return Value::ofBool(std::is_gt(compare(left, right)));
        case greaterOrEqual:
            return Value::ofBool(std::is_gteq(compare(left, right)));
        case resize:
            return resized(left, right.integer);
        case wrappingAdd:
        case wrappingSubtract:
        case wrappingMultiply:
        case wrappingDivide:
            return wrappingArithmetic(operation, left, right);
        case isIn:
            return Value::ofBool(std::ranges::any_of(
                right.elements, [&](const Value& member) { return std::is_eq(compare(left, member)); }));
        default:
            return arithmetic(operation, left, right);
    }
}

}  // namespace quest::circuit
