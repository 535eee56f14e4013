#include "circuit/classical/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>

#include "circuit/classical/durations.hpp"
#include "core/base/bits.hpp"
#include "io/sources.hpp"

namespace quest::circuit {

namespace {

constexpr double fullTurn = 2 * std::numbers::pi;
constexpr std::uint32_t floatBits = 32;

[[noreturn]] void refuse(const Value& value, std::string_view wanted) {
    throw InputError(fmt::format("expected {}, but this is {}", wanted, describe(value)));
}

WideInteger truncated(double real) {
    if (!(std::abs(real) < 0x1p64)) throw InputError(fmt::format("{} does not fit in an integer", real));
    return static_cast<WideInteger>(real);
}

std::uint64_t packed(const Value& bits) {
    std::uint64_t word = 0;
    for (std::size_t k = 0; k < bits.elements.size(); k++) {
        if (bits.elements[k].integer == 0) continue;
        if (k >= wordBits) throw InputError(fmt::format("bit {} is set, so this does not fit in an integer", k));
        word |= bit(static_cast<int>(k));
    }
    return word;
}

Value toAngle(const Value& value, std::uint32_t width) {
    const int numBits = width == 0 ? wordBits : static_cast<int>(width);
    if (value.isBits()) return wrapped(Kind::angle, width, packed(value));
    if (value.kind == Kind::bit) return wrapped(Kind::angle, width, value.word());
    if (value.kind == Kind::angle)
        return wrapped(Kind::angle, width, (value.word() << (wordBits - value.numBits())) >> (wordBits - numBits));
    const double turns = toReal(value) / fullTurn;
    if (!std::isfinite(turns)) throw InputError(fmt::format("an angle must be finite, but this is {}", turns));
    const WideInteger units = truncated(std::nearbyint(std::ldexp(std::remainder(turns, 1), numBits)));
    return wrapped(Kind::angle, width, static_cast<std::uint64_t>(units));
}

double rounded(double real, std::uint32_t width) {
    if (width == 0 || width > floatBits) return real;
    return std::abs(real) > std::numeric_limits<float>::max() ? real * HUGE_VAL : static_cast<float>(real);
}

Value toSingleBit(const Value& value) {
    if (value.kind == Kind::measuredBit) return value;
    if (value.kind != Kind::list) return Value::ofBit(toBool(value));
    if (value.elements.size() != 1) refuse(value, "one bit");
    return toSingleBit(value.elements[0]);
}

Value convertedToShape(const Value& value, const Type& type, std::span<const std::int64_t> shape) {
    if (shape.empty()) return converted(value, type.kind, type.width);
    const bool isRegister = type.kind == Kind::bit && shape.size() == 1;
    if (isRegister && value.kind != Kind::list) return toBits(value, shape[0]);
    if (value.kind != Kind::list || std::ssize(value.elements) != shape[0])
        refuse(value, fmt::format("{} {}", shape[0], isRegister ? "bits" : "elements"));
    Value result = Value::ofList({});
    for (const Value& element : value.elements)
        result.elements.push_back(convertedToShape(element, type, shape.subspan(1)));
    return result;
}

}  // namespace

bool Value::isBits() const {
    return kind == Kind::list && std::ranges::all_of(elements, [](const Value& element) {
               return element.kind == Kind::bit || element.kind == Kind::measuredBit;
           });
}

bool Value::isIntegral() const {
    return kind == Kind::integer || kind == Kind::unsignedInteger || kind == Kind::bit || kind == Kind::boolean ||
           isBits();
}

bool Value::isQuantum() const {
    if (kind != Kind::list) return kind == Kind::qubit || kind == Kind::qubitRegister;
    return !elements.empty() &&
           std::ranges::all_of(elements, [](const Value& element) { return element.kind == Kind::qubit; });
}

std::string describe(const Value& value) {
    switch (value.kind) {
        case Kind::bit:
        case Kind::measuredBit:
            return "a bit";
        case Kind::boolean:
            return "a bool";
        case Kind::integer:
        case Kind::unsignedInteger:
            return "an integer";
        case Kind::angle:
            return "an angle";
        case Kind::real:
            return fmt::format("the float {}", value.number.real());
        case Kind::complex:
            return "a complex number";
        case Kind::duration:
            return "a duration";
        case Kind::qubit:
            return "a qubit";
        case Kind::qubitRegister:
            return fmt::format("a register of {} qubits", value.width);
        case Kind::reference:
        case Kind::block:
            return "a classical variable";
        case Kind::range:
            return "a range";
        case Kind::list:
            return fmt::format("a list of {} {}", value.elements.size(),
                               value.isBits() ? "bits" : (value.isQuantum() ? "qubits" : "elements"));
        case Kind::symbolic:
        case Kind::none:
            break;
    }
    return "nothing";
}

void refuseDiscreteUse() {
    throw CircuitError(
        Fault::method,
        "a gradient cannot be taken through a condition, an integer or bits that depend on a real input; make that "
        "input an int or a bool");
}

bool toBool(const Value& value) {
    requireUntraced(value);
    if (value.isBits()) return std::ranges::any_of(value.elements, [](const Value& bit) { return bit.integer != 0; });
    return toComplex(value) != 0.0;
}

double toReal(const Value& value) {
    if (value.kind == Kind::real) return value.number.real();
    if (value.kind == Kind::duration) return secondsOf(value);
    if (value.kind == Kind::angle) return fullTurn * std::ldexp(static_cast<double>(value.word()), -value.numBits());
    if (value.kind == Kind::integer) return static_cast<double>(value.integer);
    if (!value.isIntegral()) refuse(value, "a real number");
    return static_cast<double>(toWideInteger(value));
}

std::complex<double> toComplex(const Value& value) {
    return value.kind == Kind::complex ? value.number : toReal(value);
}

WideInteger toWideInteger(const Value& value) {
    requireUntraced(value);
    if (value.kind == Kind::real && value.number.real() == std::trunc(value.number.real()))
        return truncated(value.number.real());
    if (!value.isIntegral()) refuse(value, "an integer");
    if (value.kind == Kind::list) return packed(value);
    return value.kind == Kind::unsignedInteger ? WideInteger{value.word()} : WideInteger{value.integer};
}

std::int64_t toInteger(const Value& value) {
    const WideInteger wide = toWideInteger(value);
    const auto narrow = static_cast<std::int64_t>(wide);
    if (narrow != wide) throw InputError(fmt::format("{} is too large here", static_cast<double>(wide)));
    return narrow;
}

Value wrapped(Kind kind, std::uint32_t width, std::uint64_t word) {
    Value value{kind, width};
    const Mask kept = lowBits(value.numBits());
    const bool isNegative = kind == Kind::integer && hasBit(word, value.numBits() - 1);
    value.integer = static_cast<std::int64_t>(isNegative ? word | ~kept : word & kept);
    return value;
}

Value toBits(const Value& value, std::int64_t count) {
    if (value.kind == Kind::measuredBit) {
        if (count != 1) refuse(value, fmt::format("{} bits", count));
        return Value::ofList({value});
    }
    requireUntraced(value);
    const WideInteger integer = value.kind == Kind::angle ? WideInteger{value.word()} : toWideInteger(value);
    Value bits = Value::ofList({});
    for (std::int64_t k = 0; k < count; k++)
        bits.elements.push_back(Value::ofBit(((integer >> std::min<std::int64_t>(k, wordBits)) & 1) != 0));
    return bits;
}

Value bitsOfText(std::string_view text) {
    if (text.find_first_not_of("01_") != std::string_view::npos) return {};
    Value bits = Value::ofList({});
    for (std::size_t k = text.size(); k-- > 0;)
        if (text[k] != '_') bits.elements.push_back(Value::ofBit(text[k] == '1'));
    return bits.elements.empty() ? Value{} : bits;
}

Value converted(const Value& value, Kind kind, std::uint32_t width) {
    switch (kind) {
        case Kind::bit:
        case Kind::measuredBit:
            return toSingleBit(value);
        case Kind::boolean:
            return Value::ofBool(toBool(value));
        case Kind::integer:
        case Kind::unsignedInteger: {
            requireUntraced(value);
            const WideInteger wide = value.kind == Kind::real    ? truncated(value.number.real())
                                     : value.kind == Kind::angle ? WideInteger{value.word()}
                                                                 : toWideInteger(value);
            return wrapped(kind, width, static_cast<std::uint64_t>(wide));
        }
        case Kind::angle: {
            Value angle = toAngle(value, width);
            angle.node = value.node;
            return angle;
        }
        case Kind::duration: {
            Value duration = value.kind == Kind::duration ? value : durationOf(toReal(value));
            duration.node = value.node;
            return duration;
        }
        case Kind::real:
            return {kind, width, 0, rounded(toReal(value), width), {}, value.node};
        case Kind::complex: {
            const std::complex<double> number = toComplex(value);
            return {kind, width, 0, {rounded(number.real(), width), rounded(number.imag(), width)}, {}, value.node};
        }
        default:
            throw InputError("this cannot take a classical value");
    }
}

Value converted(const Value& value, const Type& type) { return convertedToShape(value, type, type.shape); }

}  // namespace quest::circuit
