/** @file
 * A gate sequence's entry in the journal. On the way forward it has one state. On a gradient's way back it has two,
 * with the energy and the slopes so far.
 */
#pragma once

#include <map>

#include "simulate/gradients/sequence.hpp"
#include "simulate/journal.hpp"

namespace quest::circuit {

class SequenceProgress {
public:
    /// The sequence must have a journal.
    SequenceProgress(const GateSequence& sequence, const RegisterSpec& spec);

    /// If the entry has as many states, this loads them and returns their place.
    std::optional<SequencePoint> resume(const std::vector<Register*>& states);

    /// Finishes the states' queued work, and polls the journal.
    void pause(SequencePoint point, std::vector<Register*> states);

    Real energy = 0;
    std::map<Node, double> slopes;

private:
    void save(WordWriter& write, std::vector<Register*>& states) const;

    const GateSequence& sequence_;
    Journal::Entry entry_;
    SequencePoint point_;
    std::vector<Register*> states_;
};

}  // namespace quest::circuit
