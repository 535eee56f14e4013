/** @file
 * Rewrites a flat circuit so that its states hold only the qubits that are live. The joint distribution of its outputs
 * stays exactly the same, but its final state does not.
 *
 * Measuring early makes the states narrower and the histories more, so there are several ways, and costs choose.
 */
#pragma once

#include <functional>

#include "circuit/narrowing/independent_parts.hpp"

namespace quest::circuit {

struct NarrowingCosts {
    /// The time that a part takes to run.
    std::function<double(const FlatCircuit&)> secondsOf;

    /// The time that each further part takes to join to the shots of the others.
    double secondsToJoin = 0;

    /// A way that needs more is chosen only if all do, and then the narrowest is.
    int maxQubits = 0;
};

struct Narrowed {
    std::vector<CircuitPart> parts{};  ///< The widest comes first. None if the peak is over maxIndexBits.
    int peak = 0;                      ///< The qubits of the widest part.
    double seconds = 0;
};

Narrowed narrow(FlatCircuit circuit, const NarrowingCosts& costs);

}  // namespace quest::circuit
