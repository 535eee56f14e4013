/** @file
 * Divides a flat circuit into parts that share no qubit and no decision, and so are independent.
 */
#pragma once

#include "circuit/flat_circuit.hpp"

namespace quest::circuit {

struct CircuitPart {
    FlatCircuit circuit;
    std::vector<Index> positions{};  ///< Where each of its outputs is among those of the whole.
};

/// There is at least one part. The first also has what is the same in every shot.
std::vector<CircuitPart> independentPartsOf(const FlatCircuit& circuit);

}  // namespace quest::circuit
