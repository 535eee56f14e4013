/** @file
 * Checks of plain arguments: pointers, numbers, indices and the lengths of vectors.
 */
#pragma once

#include <algorithm>
#include <climits>
#include <cmath>
#include <span>
#include <vector>

#include "core/base/checks.hpp"
#include "core/state/register.hpp"

namespace quest::api {

template <typename T>
T* nonNull(T* pointer, const char* name) {
    checkAlways(pointer != nullptr, "The pointer '{}' is null.", name);
    return pointer;
}

/// Stops at the first null row, since a list that is too short may end there.
template <typename T>
void checkRowPointers(T* const* rows, Index numRows, const char* name) {
    nonNull(rows, name);
    for (Index row = 0; row < numRows; row++) checkAlways(rows[row] != nullptr, "Row {} of '{}' is null.", row, name);
}

inline void checkFinite(Complex value, const char* name) {
    const Real part = std::isfinite(value.real()) ? value.imag() : value.real();
    checkIfValidating(std::isfinite(part), "The {} is {}. Make it a finite number.", name, part);
}

inline void checkProbability(Real probability, Real maximum = 1) {
    checkIfValidating(probability >= 0 && probability <= maximum, "The probability {} is outside [0, {}].", probability,
                      maximum);
}

inline void checkIndex(Index index, Index size, const char* name) {
    checkAlways(index >= 0 && index < size, "The {} is {}. Make it from 0 to {}.", name, index, size - 1);
}

/// Checks that `count` items from `start` lie within `size`.
inline void checkRange(Index start, Index count, Index minCount, Index size, const char* item) {
    checkAlways(start >= 0 && start < size, "The first {} is {}. Make it from 0 to {}.", item, start, size - 1);
    checkAlways(count >= minCount && count <= size - start,
                "The number of {}s is {}. From {} {}, make it from {} to {}.", item, count, item, start, minCount,
                size - start);
}

inline void checkLength(std::size_t length, Index expected, const char* items) {
    checkAlways(static_cast<Index>(length) == expected, "The number of {} is {}, but must be {}.", items, length,
                expected);
}

/// A vector's length, as the C functions take it. A length beyond an int becomes INT_MAX, which they refuse.
template <typename List>
int lengthOf(const List& list) {
    return static_cast<int>(std::min<std::size_t>(list.size(), INT_MAX));
}

/// The length of two vectors that must be equally long. `lists` names them, as in "qubits and outcomes".
template <typename First, typename Second>
int commonLength(const First& first, const Second& second, const char* lists) {
    checkAlways(first.size() == second.size(), "The lists of {} have {} and {} entries. Make their lengths equal.",
                lists, first.size(), second.size());
    return lengthOf(first);
}

// These check lists of qubits against a register, and return masks. A count is checked before its list is read.

/// Controls as the user gave them. Null `states` means that all are 1.
struct ControlList {
    const int* qubits = nullptr;
    const int* states = nullptr;
    int count = 0;
};

inline ControlList controlListOf(const std::vector<int>& qubits, const std::vector<int>& states) {
    return {qubits.data(), states.data(), commonLength(qubits, states, "controls and states")};
}

Mask checkTargets(const Register& target, const int* qubits, int count);

Controls checkControls(const Register& target, ControlList controls, Mask targets);

Controls checkOutcomes(const Register& target, const int* qubits, const int* outcomes, int count);

/// The qubits that a Pauli string acts on.
Mask checkSupport(int numQubits, PauliMasks string);

}  // namespace quest::api
