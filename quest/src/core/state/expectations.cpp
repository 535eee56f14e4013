#include "core/state/expectations.hpp"

#include <vector>

#include "core/state/access.hpp"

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
    StateKernels& kernels = source.flushed().kernels();
    const std::vector<PauliTerm> list = placed(source, terms);
    return source.isDensityMatrix() ? kernels.tracePauliSum(list, storedIndices(source)) : kernels.expectPauliSum(list);
}

std::unique_ptr<PendingSum> startExpectationOfPauliSum(Register& source, std::span<const PauliTerm> terms) {
    StateKernels& kernels = source.flushed().kernels();
    const std::vector<PauliTerm> list = placed(source, terms);
    return source.isDensityMatrix() ? kernels.startTracePauliSum(list, storedIndices(source))
                                    : kernels.startExpectPauliSum(list);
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
