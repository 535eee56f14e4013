/** @file
 * The operators of operators.hpp that need only logic, on bits that are formulas. Each function throws InputError for
 * what it cannot express, such as arithmetic or a number that could be negative.
 */
#pragma once

#include "circuit/classical/bit_logic.hpp"
#include "circuit/classical/operators.hpp"

namespace quest::circuit {

struct SymbolicBits {
    enum class Form : std::uint8_t {
        single,           ///< A bit or a bool.
        list,             ///< A bit register.
        unsignedInteger,  ///< A uint of this many bits.
        number,           ///< An integer that is not negative, and whose width is not kept.
    };

    Form form = Form::single;
    std::vector<Literal> bits{};  ///< Lowest first.
};

/// Ends the attempt to follow a program without knowing its outcomes.
[[noreturn]] void refuseSymbolicUse();

Literal truthOf(BitLogic& logic, const SymbolicBits& value);
Literal equalityOf(BitLogic& logic, const SymbolicBits& left, const SymbolicBits& right);

SymbolicBits evaluate(BitLogic& logic, Operator operation, SymbolicBits operand);
SymbolicBits evaluate(BitLogic& logic, Operator operation, SymbolicBits left, SymbolicBits right);
SymbolicBits converted(BitLogic& logic, SymbolicBits value, const Type& type);

}  // namespace quest::circuit
