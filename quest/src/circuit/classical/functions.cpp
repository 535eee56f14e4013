#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "circuit/classical/operators.hpp"

namespace quest::circuit {

namespace {

using Arguments = std::span<const Value>;

template <auto function>
Value onReal(Arguments arguments) {
    return Value::ofReal(function(toReal(arguments[0])));
}

template <auto function>
Value onRealOrComplex(Arguments arguments) {
    return arguments[0].kind == Kind::complex ? Value::ofComplex(function(arguments[0].number))
                                              : onReal<function>(arguments);
}

template <Operator operation>
Value asOperator(Arguments arguments) {
    return evaluate(operation, arguments[0], arguments[1]);
}

Value bitsOf(const Value& value) { return value.isBits() ? value : toBits(value, value.numBits()); }

Value popcount(Arguments arguments) {
    return Value::ofInteger(std::ranges::count(bitsOf(arguments[0]).elements, 1, &Value::integer));
}

template <int direction>
Value rotated(Arguments arguments) {
    Value bits = bitsOf(arguments[0]);
    const std::int64_t size = std::ssize(bits.elements);
    if (size == 0) return bits;
    const std::int64_t first = (size - (direction * (toInteger(arguments[1]) % size))) % size;
    std::rotate(bits.elements.begin(), bits.elements.begin() + first, bits.elements.end());
    return arguments[0].isBits() ? bits : converted(bits, arguments[0].kind, arguments[0].width);
}

Value absolute(Arguments arguments) {
    const Value& value = arguments[0];
    if (!value.isIntegral()) return Value::ofReal(std::abs(toComplex(value)));
    return toWideInteger(value) < 0 ? evaluate(Operator::negate, value) : value;
}

constexpr auto logarithm = [](auto x) { return std::log(x); };
constexpr auto arcCosine = [](double x) { return std::acos(x); };
constexpr auto arcSine = [](double x) { return std::asin(x); };
constexpr auto arcTangent = [](double x) { return std::atan(x); };
constexpr auto ceiling = [](double x) { return std::ceil(x); };
constexpr auto flooring = [](double x) { return std::floor(x); };
constexpr auto cosine = [](auto x) { return std::cos(x); };
constexpr auto sine = [](auto x) { return std::sin(x); };
constexpr auto tangent = [](auto x) { return std::tan(x); };
constexpr auto exponential = [](auto x) { return std::exp(x); };
constexpr auto squareRoot = [](auto x) { return std::sqrt(x); };

using Number = std::complex<double>;

/// `slope` takes the argument and the result.
template <auto slope>
Slopes slopesFrom(Arguments arguments, const Value& result) {
    return {slope(toComplex(arguments[0]), toComplex(result)), 0};
}

template <Operator operation>
Slopes slopesAsOperator(Arguments arguments, const Value& result) {
    return slopesOf(operation, arguments, result);
}

namespace slope {
constexpr auto absolute = [](Number x, Number y) { return y == 0.0 ? 0 : std::conj(x) / y; };
constexpr auto arcCosine = [](Number x, Number /*y*/) { return -1.0 / std::sqrt(1.0 - (x * x)); };
constexpr auto arcSine = [](Number x, Number y) { return -arcCosine(x, y); };
constexpr auto arcTangent = [](Number x, Number /*y*/) { return 1.0 / (1.0 + (x * x)); };
constexpr auto cosine = [](Number x, Number /*y*/) { return -std::sin(x); };
constexpr auto exponential = [](Number /*x*/, Number y) { return y; };
constexpr auto imaginaryPart = [](Number /*x*/, Number /*y*/) { return Number(0, -1); };
constexpr auto logarithm = [](Number x, Number /*y*/) { return 1.0 / x; };
constexpr auto realPart = [](Number /*x*/, Number /*y*/) { return 1.0; };
constexpr auto sine = [](Number x, Number /*y*/) { return std::cos(x); };
constexpr auto squareRoot = [](Number /*x*/, Number y) { return 0.5 / y; };
constexpr auto steps = [](Number /*x*/, Number /*y*/) { return 0.0; };
constexpr auto tangent = [](Number /*x*/, Number y) { return 1.0 + (y * y); };
}  // namespace slope

constexpr auto table = std::to_array<Function>({
    {"abs", 1, absolute, slopesFrom<slope::absolute>},
    {"acos", 1, onReal<arcCosine>, slopesFrom<slope::arcCosine>},
    {"arccos", 1, onReal<arcCosine>, slopesFrom<slope::arcCosine>},
    {"arcsin", 1, onReal<arcSine>, slopesFrom<slope::arcSine>},
    {"arctan", 1, onReal<arcTangent>, slopesFrom<slope::arcTangent>},
    {"asin", 1, onReal<arcSine>, slopesFrom<slope::arcSine>},
    {"atan", 1, onReal<arcTangent>, slopesFrom<slope::arcTangent>},
    {"ceiling", 1, onReal<ceiling>, slopesFrom<slope::steps>},
    {"cos", 1, onRealOrComplex<cosine>, slopesFrom<slope::cosine>},
    {"exp", 1, onRealOrComplex<exponential>, slopesFrom<slope::exponential>},
    {"floor", 1, onReal<flooring>, slopesFrom<slope::steps>},
    {"imag", 1, [](Arguments arguments) { return Value::ofReal(toComplex(arguments[0]).imag()); },
     slopesFrom<slope::imaginaryPart>},
    {"ln", 1, onRealOrComplex<logarithm>, slopesFrom<slope::logarithm>},
    {"log", 1, onRealOrComplex<logarithm>, slopesFrom<slope::logarithm>},
    {"mod", 2, asOperator<Operator::remainder>, slopesAsOperator<Operator::remainder>},
    {"popcount", 1, popcount},
    {"pow", 2, asOperator<Operator::power>, slopesAsOperator<Operator::power>},
    {"real", 1, [](Arguments arguments) { return Value::ofReal(toComplex(arguments[0]).real()); },
     slopesFrom<slope::realPart>},
    {"rotl", 2, rotated<1>},
    {"rotr", 2, rotated<-1>},
    {"sin", 1, onRealOrComplex<sine>, slopesFrom<slope::sine>},
    {"sqrt", 1, onRealOrComplex<squareRoot>, slopesFrom<slope::squareRoot>},
    {"tan", 1, onRealOrComplex<tangent>, slopesFrom<slope::tangent>},
});

}  // namespace

std::span<const Function> functions() { return table; }

std::optional<double> namedConstant(std::string_view name) {
    if (name == "pi" || name == "π") return std::numbers::pi;
    if (name == "tau" || name == "τ") return 2 * std::numbers::pi;
    if (name == "euler" || name == "ℇ") return std::numbers::e;
    return std::nullopt;
}

}  // namespace quest::circuit
