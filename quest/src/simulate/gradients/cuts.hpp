/** @file
 * Chooses the few places at which the way back through a circuit must stop to take derivatives.
 *
 * Between two stops the engine fuses freely. A stop serves the gates on both sides of it whose generators can be
 * carried there. They pass all that they commute with, and Clifford gates only rename their strings, so one stop takes
 * two layers of a typical ansatz.
 */
#pragma once

#include <optional>

#include "circuit/event.hpp"
#include "simulate/gradients/probes.hpp"

namespace quest::circuit {

struct Cut {
    Index position = 0;  ///< So many gates come before it.
    Probes probes;
    Controls controls{};  ///< The probes act only where these hold.
};

class CutFinder {
public:
    /// The gates and places must outlive it. A carried string flips at most `maxFlips` qubits.
    CutFinder(std::span<const Event* const> gates, std::span<const int> places, int maxFlips);

    /// The cuts come last first.
    std::optional<Cut> next();

private:
    void findPending();
    [[nodiscard]] Controls unexpandedControls() const;
    void join(Cut& cut, const Probes& probes);
    void moveBack(Cut& cut);
    void reachBack(Cut& cut);

    std::span<const Event* const> gates_;
    std::span<const int> places_;
    int maxFlips_;
    Index position_;  ///< Just after the last gate whose probes are in no cut yet, or 0.
    Probes pending_;  ///< Those probes.
};

// Finds the gates that can run before a few qubits are touched.
//
// When the way back has undone all other gates, the ket has those qubits at 0 again, and no overlap sees the rest of
// the bra. So the way can go on in registers that lack them.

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
