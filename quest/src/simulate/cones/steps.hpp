/** @file
 * Lists what a program does to its state before the terminal measurements, with the noise model's channels written in.
 */
#pragma once

#include <optional>

#include "circuit/machine.hpp"

namespace quest::circuit::cones {

/// A gate, a channel, a reset or a preparation. It points into the program and the noise model.
struct Step {
    Event event;
    const Channel* channel = nullptr;
};

/// A measurement that is not terminal is the channel that dephases its qubit. There is no list if the program uses an
/// outcome, or is too long to record. With a tape, the gates carry the nodes of their parameters.
std::optional<std::vector<Step>> stepsOf(const BoundProgram& bound, Tape* tape);

}  // namespace quest::circuit::cones
