#include "simulate/gradients/sequence_progress.hpp"

namespace quest::circuit {

namespace {

Fingerprint signatureOf(const GateSequence& sequence, const RegisterSpec& spec) {
    Fingerprint print;
    print.add(spec.numQubits, spec.isDensityMatrix, sequence.gates.size(), sequence.channels.size());
    for (const int place : sequence.places) print.add(place);
    return print;
}

}  // namespace

SequenceProgress::SequenceProgress(const GateSequence& sequence, const RegisterSpec& spec)
    : sequence_(sequence),
      entry_(*sequence.journal, EntryKind::gates, signatureOf(sequence, spec),
             [this](WordWriter& write, std::vector<Register*>& states) { save(write, states); }) {}

std::optional<SequencePoint> SequenceProgress::resume(const std::vector<Register*>& states) {
    if (entry_.numStates() != states.size()) return std::nullopt;
    WordReader read = entry_.saved();
    read(point_.gate, point_.channel, energy);
    const SequencePoint end = endOf(sequence_);
    WordReader::require(point_.gate >= 0 && point_.gate <= end.gate && point_.channel >= 0 &&
                        point_.channel <= end.channel);
    for (std::size_t k = read.size(); k > 0; k--) {
        Node node = 0;
        read(node);
        read(slopes[node]);
    }
    for (std::size_t k = 0; k < states.size(); k++) entry_.loadState(k, *states[k]);
    return point_;
}

void SequenceProgress::pause(SequencePoint point, std::vector<Register*> states) {
    point_ = point;
    states_ = std::move(states);
    for (Register* const state : states_) state->flushed().wait();
    sequence_.journal->poll(static_cast<double>(states_.size()) * bytesOf(states_.front()->spec()));
}

void SequenceProgress::save(WordWriter& write, std::vector<Register*>& states) const {
    write(point_.gate, point_.channel, energy, slopes.size());
    for (const auto& [node, slope] : slopes) write(node, slope);
    states = states_;
}

}  // namespace quest::circuit
