/** @file
 * Single Paulis, by their codes: I is 0, X is 1, Y is 2 and Z is 3.
 */
#pragma once

#include <string_view>

#include "core/operations/operation.hpp"

namespace quest::paulis {

inline constexpr int numCodes = 4;

/// The code of one of `IXYZ`, `ixyz` and `0123`, or else -1.
constexpr int codeOf(char character) {
    const std::size_t position = std::string_view("IXYZixyz0123").find(character);
    return position == std::string_view::npos ? -1 : static_cast<int>(position % numCodes);
}

/// The string is the identity on `qubit` beforehand.
inline void place(PauliMasks& string, int qubit, int code) {
    if (code == 1 || code == 2) string.x |= bit(qubit);
    if (code >= 2) string.z |= bit(qubit);
}

inline int codeAt(PauliMasks string, int qubit) {
    return (hasBit(string.z, qubit) ? 2 : 0) + (hasBit(string.x ^ string.z, qubit) ? 1 : 0);
}

/// The number of qubits up to the highest that is not the identity, and at least 1.
inline int widthOf(PauliMasks string) { return highestBit(string.x | string.z | 1) + 1; }

}  // namespace quest::paulis
