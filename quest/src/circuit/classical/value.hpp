/** @file
 * The values that OpenQASM computes with, and their conversions.
 *
 * Bit registers, qubit registers, arrays, slices and sets are all lists, so one routine indexes them all. A refused
 * conversion throws InputError, to which the parser or the machine adds the position.
 */
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

namespace quest::circuit {

enum class Kind : std::uint8_t {
    none,
    bit,
    boolean,
    integer,
    unsignedInteger,
    angle,  ///< `integer` counts units of 2 pi / 2^width.
    real,
    complex,
    duration,     ///< See durations.hpp.
    measuredBit,  ///< The outcome of measurement number `integer`, which may not have been drawn yet.
    symbolic,     ///< Only under a BranchTracer: `elements` are the literals of formulas, and `width` is their form.
    qubit,
    qubitRegister,  ///< `width` qubits from number `integer` on.
    reference,      ///< The memory cell `integer`; or its bit `width` - 1, if `width` is not 0.
    block,          ///< In memory only: `width` elements follow, `integer` cells apart.
    list,
    range,  ///< `elements` are the start, the step and the inclusive end. An omitted one is `none`.
};

inline constexpr int wordBits = 64;

/// A value's entry on the tape of tape.hpp, or 0 if the value depends on no variable that is being differentiated.
using Node = std::uint32_t;

struct Value {
    Kind kind = Kind::none;
    std::uint32_t width = 0;  ///< The declared bits of a number, or 0.
    std::int64_t integer = 0;
    std::complex<double> number{};
    std::vector<Value> elements{};
    Node node = 0;
    bool isLiteral = false;  ///< An integer with no type of its own, which takes that of the other operand.

    static Value ofBit(bool bit) { return {Kind::bit, 0, bit ? 1 : 0}; }
    static Value ofBool(bool truth) { return {Kind::boolean, 0, truth ? 1 : 0}; }
    static Value ofInteger(std::int64_t integer) { return {Kind::integer, 0, integer}; }
    static Value ofReal(double real) { return {Kind::real, 0, 0, real}; }
    static Value ofComplex(std::complex<double> number) { return {Kind::complex, 0, 0, number}; }
    static Value ofList(std::vector<Value> elements) { return {Kind::list, 0, 0, {}, std::move(elements)}; }
    static Value ofQubit(std::int64_t qubit) { return {Kind::qubit, 0, qubit}; }
    static Value ofReference(std::int64_t address) { return {Kind::reference, 0, address}; }

    [[nodiscard]] bool isBits() const;      ///< A list of bits.
    [[nodiscard]] bool isIntegral() const;  ///< A bit, bits, a bool, an int or a uint.
    [[nodiscard]] bool isQuantum() const;   ///< A qubit or a list of them.
    [[nodiscard]] std::uint64_t word() const { return static_cast<std::uint64_t>(integer); }
    [[nodiscard]] int numBits() const { return width == 0 ? wordBits : static_cast<int>(width); }
};

struct Type {
    Kind kind = Kind::none;
    std::uint32_t width = 0;
    std::vector<std::int64_t> shape{};  ///< Outermost first. A bit or qubit register has one extent.
};

/// Holds every int and every uint.
__extension__ using WideInteger = __int128;

/// Such as "a float" or "3 bits", for messages.
std::string describe(const Value& value);

/// Refuses to turn a value that is being differentiated into a truth value, an integer or bits.
[[noreturn]] void refuseDiscreteUse();
inline void requireUntraced(const Value& value) {
    if (value.node != 0) refuseDiscreteUse();
}

bool toBool(const Value& value);
double toReal(const Value& value);
std::complex<double> toComplex(const Value& value);

/// These two refuse a number with a fraction.
WideInteger toWideInteger(const Value& value);
std::int64_t toInteger(const Value& value);

/// An int, a uint or an angle that keeps the low `width` bits of `word`.
Value wrapped(Kind kind, std::uint32_t width, std::uint64_t word);

/// The bits of an integer or an angle, lowest first, cut or extended to `count`.
Value toBits(const Value& value, std::int64_t count);

/// The bits of a literal such as "01_10", whose rightmost is bit 0. Of kind `none` if it has another character.
Value bitsOfText(std::string_view text);

Value converted(const Value& value, Kind kind, std::uint32_t width);
Value converted(const Value& value, const Type& type);

}  // namespace quest::circuit
