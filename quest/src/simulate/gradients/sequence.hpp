/** @file
 * A recorded list of gates and channels, and the way forward through it.
 */
#pragma once

#include <functional>

#include "circuit/dry_run.hpp"
#include "core/state/register.hpp"

namespace quest::circuit {

class Journal;

/// It may hold any part of a recording, on a register of only the qubits that this part acts on.
struct GateSequence {
    std::span<const Event> preparations;  ///< As in Recording.
    std::span<const Event> gates;
    std::span<const int> places;
    const std::vector<PauliTerm>& observable;  ///< On the register's qubits. With no terms, the energy is 0.

    std::span<const RecordedChannel> channels{};  ///< These need a density matrix.
    std::optional<Index> maxSavedStates{};        ///< For a gradient through channels. By default, as many as fit.

    /// If set, this is called with the fraction that is done, and may throw.
    std::function<void(double fraction)> onProgress{};

    /// If set, this is called once, to read the state in which the gates end.
    std::function<void(Register& state)> onFinalState{};

    /// If set, the work is entered here, and may be stopped and resumed. There must then be an `onProgress`.
    Journal* journal = nullptr;
};

/// A place in a sequence, as the numbers of gates and of channels before it.
struct SequencePoint {
    Index gate = 0;
    Index channel = 0;
};

inline SequencePoint endOf(const GateSequence& sequence) {
    return {std::ssize(sequence.gates), std::ssize(sequence.channels)};
}

std::vector<int> placesOf(const RecordedChannel& channel, std::span<const int> places);

/// It reports no progress.
void applySteps(Register& state, const GateSequence& sequence, SequencePoint from, SequencePoint to);

}  // namespace quest::circuit
