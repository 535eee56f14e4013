#include "simulate/gradients/sequence.hpp"

#include "simulate/apply_channel.hpp"
#include "simulate/apply_gate.hpp"

namespace quest::circuit {

std::vector<int> placesOf(const RecordedChannel& channel, std::span<const int> places) {
    std::vector<int> placed = channel.qubits;
    for (int& qubit : placed) qubit = places[qubit];
    return placed;
}

void applySteps(Register& state, const GateSequence& sequence, SequencePoint from, SequencePoint to) {
    for (;; from.gate++) {
        for (; from.channel < to.channel && sequence.channels[from.channel].position == from.gate; from.channel++) {
            const RecordedChannel& channel = sequence.channels[from.channel];
            applyToDensityMatrix(state, *channel.channel, placesOf(channel, sequence.places));
        }
        if (from.gate == to.gate) return;
        applyGate(state, sequence.gates[from.gate], sequence.places);
    }
}

}  // namespace quest::circuit
