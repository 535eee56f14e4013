#include "core/state/expectations.hpp"

#include <vector>

#include "core/distribution/ranks.hpp"
#include "core/state/access.hpp"
#include "core/state/distributed_paulis.hpp"

namespace quest::state {

namespace {

/// As the kernels take them: on index bits for a state vector, which is flushed.
std::vector<PauliTerm> placed(Register& source, std::span<const PauliTerm> terms) {
    std::vector<PauliTerm> list(terms.begin(), terms.end());
    const BitMap bitOf = populationBitsOf(source);
    for (PauliTerm& term : list) term.string = {bitOf(term.string.x), bitOf(term.string.z)};
    return list;
}

}  // namespace

Complex expectationOfPauliSum(Register& source, std::span<const PauliTerm> terms) {
    noteTerms(source, terms);
    if (source.isDistributed() && !source.isDensityMatrix()) return expectationOverRanks(source, terms);
    StateKernels& kernels = source.flushed().kernels();
    const std::vector<PauliTerm> list = placed(source, terms);
    return source.isDensityMatrix() ? summedOverRanks(source, kernels.tracePauliSum(list, storedIndices(source)))
                                    : kernels.expectPauliSum(list);
}

std::unique_ptr<PendingSum> startExpectationOfPauliSum(Register& source, std::span<const PauliTerm> terms) {
    if (source.isDistributed()) return std::make_unique<ReadySum>(expectationOfPauliSum(source, terms));
    StateKernels& kernels = source.flushed().kernels();
    const std::vector<PauliTerm> list = placed(source, terms);
    return source.isDensityMatrix() ? kernels.startTracePauliSum(list, storedIndices(source))
                                    : kernels.startExpectPauliSum(list);
}

Complex expectationOfDiagonal(Register& source, Elements diagonal, Power power) {
    Store& store = source.isDensityMatrix() && !source.isDistributed() ? source.flushed() : source.ordered();
    const Populations populations = populationsOf(source);
    // If either is distributed, each rank takes its share of the basis states.
    const bool isShared = source.isDistributed() || diagonal.isDistributed;
    const int numBits = source.numQubits() - (isShared ? ranks::numBits() : 0);
    const Index first = isShared ? Index{ranks::own()} << numBits : 0;
    if (!diagonal.isDistributed)
        diagonal = {diagonal.host + first, diagonal.device != nullptr ? diagonal.device + first : nullptr};
    Complex sum;
    forEachPart(diagonal, numBits, power, store, [&](Index start, const DiagonalPart& part) {
        sum += store.kernels().expectDiagonal(populations, source.isDistributed() ? start : first + start, part);
    });
    if (isShared) ranks::sum(reinterpret_cast<Real*>(&sum), 2);
    return sum;
}

}  // namespace quest::state
