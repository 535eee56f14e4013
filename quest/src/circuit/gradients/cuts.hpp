/** @file
 * Chooses the few places at which the way back through a circuit must stop to take derivatives.
 *
 * Between two stops the engine fuses freely. A stop serves the gates on both sides of it whose generators can be
 * carried there. They pass all that they commute with, and Clifford gates only rename their strings, so one stop takes
 * two layers of a typical ansatz.
 */
#pragma once

#include <optional>

#include "circuit/gradients/probes.hpp"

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

}  // namespace quest::circuit
