/** @file
 * Reads any operation as a matrix on the whole store, from which the kernels' tables are filled.
 */
#pragma once

#include <cmath>
#include <limits>

#include "core/operations/operation.hpp"

namespace quest::cpu {

/// a * b, without the slow recovery from infinities that std::complex has.
inline Complex product(Complex a, Complex b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Whether one part of a complex number is only the rounding of earlier arithmetic, where there should be a zero.
inline bool isRoundingBeside(Real part, Real otherPart) {
    return std::abs(part) <= 4 * std::numeric_limits<Real>::epsilon() * std::abs(otherPart);
}

inline bool isReal(Complex value) { return isRoundingBeside(value.imag(), value.real()); }
inline bool isImaginary(Complex value) { return isRoundingBeside(value.real(), value.imag()); }

/// The operation's matrix element. `row` and `column` differ only in its non-diagonal qubits, and it is not a swap.
inline Complex elementOf(const Operation& operation, Mask row, Mask column) {
    if (!operation.controls.admit(row)) return row == column ? 1 : 0;
    const Targets& targets = operation.targets;
    if (operation.kind == Operation::Kind::diagonal) return operation.elements[targets.gather(row)];
    if (operation.kind == Operation::Kind::dense)
        return operation.elements[(targets.gather(row) << targets.size()) + targets.gather(column)];

    const Complex stay = row == column ? operation.elements[0] : 0;
    if ((row ^ column) != operation.string.x) return stay;
    const Complex cross = product(operation.elements[1], operation.string.phase());
    return hasOddParity(column & operation.string.z) ? stay - cross : stay + cross;
}

/// Whether the operation is X on some qubits and nothing else, under any controls.
inline bool isXString(const Operation& operation) {
    return operation.kind == Operation::Kind::pauli && operation.string.x != 0 && operation.string.z == 0 &&
           operation.elements[0] == Real{0} && operation.elements[1] == Real{1};
}

}  // namespace quest::cpu
