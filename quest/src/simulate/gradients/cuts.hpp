/** @file
 * Plans the backward pass of the adjoint method, which undoes a circuit's gates: where it stops, and on which qubits.
 *
 * A cut is a place where the backward pass stops to take derivatives. Between two cuts the engine fuses freely. A cut
 * serves every gate, on either side, whose generator can be carried to it. A generator passes the gates that it
 * commutes with, and Clifford gates only rename its Pauli strings, so one cut serves two layers of a typical ansatz.
 */
#pragma once

#include <optional>

#include "circuit/event.hpp"
#include "simulate/gradients/probes.hpp"

namespace quest::circuit {

struct Cut {
    Index position = 0;  ///< The number of gates before the cut.
    Probes probes;
    Controls controls{};  ///< The probes act only where these hold.
};

class CutFinder {
public:
    /// The gates and places must outlive the finder. A carried string has X or Y on at most `maxFlips` qubits.
    CutFinder(std::span<const Event* const> gates, std::span<const int> places, int maxFlips);

    /// Returns the cuts in reverse order, the latest first.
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
    Probes pending_;  ///< The probes of that gate.
};

//
// When the way back has undone all other gates, the ket has those qubits at 0 again, and no overlap sees the rest of
// the bra. So the way can go on in registers that lack them.

/// Gates in an order in which they can run, with declared qubit q at places[q] of a register.
struct Segment {
    std::vector<const Event*> gates;
    std::vector<int> places;
};

inline constexpr int numQubitsOutsideCone = 3;

/// The gates that can run before a few qubits are first touched. Once the backward pass has undone all the other gates,
/// the ket has those qubits at 0 again, and only the matching part of the bra affects an overlap. So the backward pass
/// can go on in smaller registers that lack those qubits.
struct Cone {
    Mask qubits = 0;  ///< Of the outer register. They keep their order in the inner one.
    Segment inner;    ///< Runs first.
    Segment outer;
};

/// For gates that start from the zero state. Returns nothing if too few of the gates that depend on variables would be
/// inside the cone.
std::optional<Cone> findCone(const Segment& segment, int numQubits);

}  // namespace quest::circuit
