/** @file
 * The adjoint method on a density matrix, where some steps cannot be undone.
 *
 * The bra starts as the observable's matrix, and goes back through each step's adjoint. The ket must retrace its own
 * way. A channel's inverse magnifies rounding errors, or does not exist, so the circuit is divided into stretches that
 * are safe to undo. The ket is computed again for each stretch, from the nearest of a few saved states.
 */
#pragma once

#include "simulate/gradients/adjoint.hpp"

namespace quest::circuit {

/// How far the inverses of successive channels may magnify rounding errors.
constexpr Real maxGrowthOfErrors(Precision precision) { return precision == Precision::fp32 ? 16 : 1000; }

/// Undoes some of the sequence's gates on both registers, and adds their derivatives to the tape. If `mustEndAtFirst`
/// is false, it may stop after the last derivative.
using GateUndoer = std::function<void(std::span<const Event> gates, bool mustEndAtFirst)>;

/// Called where both registers are at one place, from which the way back can resume.
using PauseHandler = std::function<void(SequencePoint point)>;

/// The registers are at `from`, which is the place of a pause or the sequence's end. At the end, the ket holds the
/// final state and the bra the observable's matrix. Both are overwritten.
void goBackThroughChannels(const GateSequence& sequence, StatePair& pair, SequencePoint from,
                           const GateUndoer& undoGates, const PauseHandler& onPause);

}  // namespace quest::circuit
