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

constexpr auto table = std::to_array<Function>({
    {"abs", 1, absolute},
    {"acos", 1, onReal<arcCosine>},
    {"arccos", 1, onReal<arcCosine>},
    {"arcsin", 1, onReal<arcSine>},
    {"arctan", 1, onReal<arcTangent>},
    {"asin", 1, onReal<arcSine>},
    {"atan", 1, onReal<arcTangent>},
    {"ceiling", 1, onReal<ceiling>},
    {"cos", 1, onRealOrComplex<cosine>},
    {"exp", 1, onRealOrComplex<exponential>},
    {"floor", 1, onReal<flooring>},
    {"imag", 1, [](Arguments arguments) { return Value::ofReal(toComplex(arguments[0]).imag()); }},
    {"ln", 1, onRealOrComplex<logarithm>},
    {"log", 1, onRealOrComplex<logarithm>},
    {"mod", 2, asOperator<Operator::remainder>},
    {"popcount", 1, popcount},
    {"pow", 2, asOperator<Operator::power>},
    {"real", 1, [](Arguments arguments) { return Value::ofReal(toComplex(arguments[0]).real()); }},
    {"rotl", 2, rotated<1>},
    {"rotr", 2, rotated<-1>},
    {"sin", 1, onRealOrComplex<sine>},
    {"sqrt", 1, onRealOrComplex<squareRoot>},
    {"tan", 1, onRealOrComplex<tangent>},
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
