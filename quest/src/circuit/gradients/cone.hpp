/** @file
 * Finds the gates that can run before a few qubits are touched.
 *
 * When the way back has undone all other gates, the ket has those qubits at 0 again, and no overlap sees the rest of
 * the bra. So the way can go on in registers that lack them.
 */
#pragma once

#include <optional>

#include "circuit/execution/event.hpp"

namespace quest::circuit {

/// Gates in an order in which they can run, with declared qubit q at places[q] of a register.
struct Segment {
    std::vector<const Event*> gates;
    std::vector<int> places;
};

inline constexpr int numQubitsOutsideCone = 3;

struct Cone {
    Mask qubits = 0;  ///< Of the outer register. They keep their order in the inner one.
    Segment inner;    ///< Runs first.
    Segment outer;
};

/// For gates that start from the zero state. There is none if it would hold few of those that depend on variables.
std::optional<Cone> findCone(const Segment& segment, int numQubits);

}  // namespace quest::circuit
