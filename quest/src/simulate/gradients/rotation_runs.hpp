/** @file
 * The backward pass through runs of wide rotations that seldom commute, such as a molecule's excitations.
 *
 * Nearly every one of them would need a cut. So the ket and the bra go through such a run together, and each overlap is
 * taken within a pass, at its gate.
 */
#pragma once

#include <functional>

#include "circuit/classical/tape.hpp"
#include "core/planner/butterflies.hpp"
#include "core/state/register.hpp"
#include "simulate/gradients/cuts.hpp"

namespace quest::circuit {

/// Adds to the derivative by a node.
using SlopeAdder = std::function<void(Node node, double slope)>;

/// The runs of the segment's gates that are faster this way than by cuts, on registers like `ket`.
std::vector<Run> findRotationRuns(const Segment& segment, Register& ket);

/// Undoes any part of such a run on both registers.
void undoRotations(const Segment& segment, Run run, const Tape& tape, Register& bra, Register& ket,
                   const SlopeAdder& addSlope);

}  // namespace quest::circuit
