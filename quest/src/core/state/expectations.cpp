#include "core/state/expectations.hpp"

#include <vector>

#include "core/state/access.hpp"

namespace quest::state {

Complex expectationOfPauliSum(Register& source, std::span<const PauliTerm> terms) {
    StateKernels& kernels = source.flushed().kernels();
    std::vector<PauliTerm> list(terms.begin(), terms.end());
    if (source.isDensityMatrix()) return kernels.tracePauliSum(list, storedIndices(source));
    const BitMap& map = source.map();
    for (PauliTerm& term : list) term.string = {map(term.string.x), map(term.string.z)};
    return kernels.expectPauliSum(list);
}

Complex expectationOfDiagonal(Register& source, Elements diagonal, Power power) {
    Store& store = source.isDensityMatrix() ? source.flushed() : source.ordered();
    const Populations populations = populationsOf(source);
    Complex sum;
    forEachPart(diagonal, source.numQubits(), power, store, [&](Index start, const DiagonalPart& part) {
        sum += store.kernels().expectDiagonal(populations, start, part);
    });
    return sum;
}

}  // namespace quest::state
