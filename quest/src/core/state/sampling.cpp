#include "core/state/sampling.hpp"

#include "core/state/access.hpp"

namespace quest::state {

std::vector<OutcomeCount> sample(Register& source, std::span<const int> qubits, Index numShots, std::uint64_t key) {
    noteQubits(source, qubits);
    noteArguments(source, Fingerprint().add(numShots, key));
    Shots shots{numShots, key, {}};
    for (int k = 0; k < std::ssize(qubits); k++) shots.outcomeOf.add(qubits[k], k);
    // Shots are placed by basis state, and only a density matrix's are numbered so without reordering.
    Store& store = source.isDensityMatrix() && !source.isDistributed() ? source.flushed() : source.ordered();
    shots.firstState = source.firstIndex() >> (source.isDensityMatrix() ? source.numQubits() : 0);
    return store.kernels().sample(populationsOf(source), shots);
}

}  // namespace quest::state
