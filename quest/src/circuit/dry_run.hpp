/** @file
 * Runs a program without a quantum state, to check it and to count or list its gates.
 */
#pragma once

#include "circuit/machine.hpp"

namespace quest::circuit {

/// The figures are exact unless the program computes with a measurement. In that case they describe one typical shot.
struct DryRun {
    std::vector<bool> isDisturbed;  ///< For each declared qubit, whether it may leave |0> in any shot.
    Index numGates = 0;
    Index numChannels = 0;
    Index numCollapses = 0;  ///< Measurements and resets that later operations depend on.
    double expectedErrors = 0;
    Index numChannelParts = 0;  ///< The operations that wide channels take on a density matrix, besides one each.
    Index numSnapshots = 0;
    Index numVisitsByShot = 0;  ///< To snapshots that are taken by shot.

    /// Whether, with no collapse before, each qubit that is used is mixed by a gate that depends on all the others.
    /// Such a circuit is unlikely to be able to finish with one qubit before it starts on the last.
    bool looksDense = false;
};

/// Where the program first uses entry `number` of the list that the opcode reads. This searches the whole program.
Location locationOf(const Program& program, Opcode opcode, std::size_t number);

/// Runs the classical side alone, so that a mistake or an endless loop is refused before a state is allocated.
DryRun makeDryRun(const BoundProgram& bound);

struct RecordedChannel {
    Index position = 0;  ///< The number of gates before it.
    const Channel* channel = nullptr;
    std::vector<int> qubits{};
};

/// A dry run that lists the gates of a program which leaves nothing to chance, so that they can be undone in reverse.
struct Recording {
    /// Why the list stops short of the program's end.
    struct Obstacle {
        Location location = 0;
        std::string description;
        bool needsDensityMatrix = false;  ///< Whether it would be no obstacle if the state could be mixed.
    };

    std::vector<Event> preparations;  ///< States on qubits that nothing had touched, so they can come first.
    std::vector<Event> gates;
    std::vector<RecordedChannel> channels;
    DryRun dryRun;
    std::optional<Obstacle> obstacle;
};

/// Snapshots and terminal measurements are left out, and so is a measurement or a reset of a qubit that no gate has
/// touched. With a tape, the gates carry the nodes of their parameters. If the state may be mixed, noise and
/// resets are listed as channels.
Recording record(const BoundProgram& bound, Tape* tape, bool mayBeMixed = false);

}  // namespace quest::circuit
