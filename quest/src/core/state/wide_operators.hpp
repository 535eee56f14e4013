/** @file
 * Applies operators that are too large to copy into the queue. Each function flushes the queue, acts in place from the
 * user's own elements, and waits until it has finished.
 *
 * targets[k] is bit k of the operator's row and column. On a density matrix, Side::both repeats the controls on the
 * column qubits, and Side::right moves them there.
 */
#pragma once

#include <span>

#include "core/backend/state_kernels.hpp"
#include "core/state/register.hpp"

namespace quest::state {

/// `matrix` is row-major, on more than maxOperationTargets targets. A GPU register needs its device copy.
void applyWideMatrix(Register& target, std::span<const int> targets, Elements matrix, Side side,
                     Controls controls = {});

/// `diagonal` is on any number of targets.
void applyWideDiagonal(Register& target, std::span<const int> targets, Elements diagonal, Side side, Power power = {},
                       Controls controls = {});

/// Applies, to both sides, the matrix whose number the selectors spell. The matrices are row-major, of any width, and
/// follow each other. Each touches only its own amplitudes. This makes the copy that a GPU register needs.
void applyMultiplexer(Register& target, std::span<const int> targets, std::span<const int> selectors,
                      std::span<const Complex> matrices, Controls controls);

/// As applyWideMatrix and applyWideDiagonal, for elements in the host's own arithmetic, which have no device copy.
/// The side is not Side::right. A rank's share may be smaller than a column of the matrix.
void applyHostMatrix(Register& target, std::span<const int> targets, std::span<const Complex> matrix, Side side,
                     Controls controls = {}, Index numRepetitions = 1);
void applyHostDiagonal(Register& target, std::span<const int> targets, std::span<const Complex> diagonal,
                       Controls controls);

/// `diagonal` has 2^numQubits elements.
void applyFullStateDiagonal(Register& target, Elements diagonal, Side side, Power power = {});

}  // namespace quest::state
