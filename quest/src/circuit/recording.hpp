/** @file
 * The gates of a program that leaves nothing to chance, listed so that they can be walked backwards.
 */
#pragma once

#include "circuit/dry_run.hpp"

namespace quest::circuit {

struct Recording {
    /// Why the list stops short of the program's end.
    struct Obstacle {
        Location location = 0;
        std::string description;
    };

    std::vector<Event> gates;
    DryRun dryRun;
    std::optional<Obstacle> obstacle;
};

/// Terminal measurements are left out, and so is a measurement or a reset of a qubit that no gate has touched.
/// With a tape, the gates carry the nodes of their parameters.
Recording record(const Program& program, const InputValues& inputs, Tape* tape);

}  // namespace quest::circuit
