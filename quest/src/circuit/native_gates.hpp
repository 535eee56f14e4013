/** @file
 * The arithmetic of native gates under their powers. Each function takes a gate event whose `native` is set.
 */
#pragma once

#include "circuit/event.hpp"

namespace quest::circuit {

/// Throws CircuitError if the gate has a power that cannot be had exactly, or cannot be differentiated.
void checkPowers(const Event& gate);

/// The number of the gate's own operands: its targets and selectors.
int widthOf(const NativeGate& gate);

/// The controls that modifiers add, with declared qubit q at places[q].
Controls modifierControlsOf(const Event& gate, std::span<const int> places);

/// The gate without its controls and powers, on the lowest qubits, of which it has at most maxOperationTargets.
Operation bareNativeOperation(const Event& gate);

/// The generator of a rotation or an excitation without its controls and powers, of the same width.
Matrix bareNativeGenerator(const Event& gate);

/// The elements of a matrix, a diagonal or a multiplexer of any width, raised to the gate's powers.
std::vector<Complex> raisedElementsOf(const Event& gate);

/// The product of the gate's exponents, which must all be whole.
double wholeExponentOf(const Event& gate);

/// Any gate event will do.
inline bool isPauliRotation(const Event& gate) {
    return gate.native != nullptr && gate.native->kind == NativeGate::Kind::pauliRotation;
}

/// A Pauli rotation of any weight, with its controls and powers.
Operation lowerPauliRotation(const Event& gate, std::span<const int> places);

/// A generator as a sum of Pauli strings on a register's qubits, without the gate's controls.
struct PauliGenerator {
    Node node = 0;
    std::vector<PauliTerm> terms;
};

std::vector<PauliGenerator> generatorsOfPauliRotation(const Event& gate, std::span<const int> places);

}  // namespace quest::circuit
