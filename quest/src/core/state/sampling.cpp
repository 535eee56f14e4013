#include "core/state/sampling.hpp"

#include "core/state/access.hpp"

namespace quest::state {

std::vector<OutcomeCount> sample(Register& source, std::span<const int> qubits, Index numShots, std::uint64_t key) {
    Shots shots{numShots, key, {}};
    for (int k = 0; k < std::ssize(qubits); k++) shots.outcomeOf.add(qubits[k], k);
    // Shots are placed by basis state, and only a density matrix's are numbered so without reordering.
    Store& store = source.isDensityMatrix() ? source.flushed() : source.ordered();
    return store.kernels().sample(populationsOf(source), shots);
}

}  // namespace quest::state
