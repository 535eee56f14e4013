/** @file
 * Helpers for Pauli strings. A single Pauli has a code: I is 0, X is 1, Y is 2 and Z is 3.
 */
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/operations/operation.hpp"

namespace quest::paulis {

inline constexpr int numCodes = 4;

/// The code of one of `IXYZ`, `ixyz` and `0123`, or else -1.
constexpr int codeOf(char character) {
    const std::size_t position = std::string_view("IXYZixyz0123").find(character);
    return position == std::string_view::npos ? -1 : static_cast<int>(position % numCodes);
}

/// Sets one Pauli of a string, which must be the identity on `qubit` beforehand.
inline void place(PauliMasks& string, int qubit, int code) {
    if (code == 1 || code == 2) string.x |= bit(qubit);
    if (code >= 2) string.z |= bit(qubit);
}

inline int codeAt(PauliMasks string, int qubit) {
    return (hasBit(string.z, qubit) ? 2 : 0) + (hasBit(string.x ^ string.z, qubit) ? 1 : 0);
}

/// The number of qubits up to the highest that is not the identity, and at least 1.
inline int widthOf(PauliMasks string) { return highestBit(string.x | string.z | 1) + 1; }

/// Writes part of the diagonal of a sum of I and Z strings, from element `first`, which is a multiple of the block's
/// size. That size is a power of two. The time grows with the terms plus the elements, not with their product.
void writeDiagonalBlock(std::span<const PauliTerm> terms, Index first, std::span<NativeComplex> block);

}  // namespace quest::paulis

namespace quest {

/// A Pauli term, rewritten to have one non-diagonal qubit, for when it has more than a rank holds. The original term is
/// the flips, then `term`, then the flips again. The flips are CNOTs, which add no rounding error.
struct Narrowing {
    std::vector<Operation> flips;
    PauliTerm term;
};

/// The term's string must have an X or a Y.
Narrowing narrow(const PauliTerm& term);

}  // namespace quest
