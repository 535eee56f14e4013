#include "core/state/expectations.hpp"

#include <vector>

#include "core/backend/ranks.hpp"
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

namespace {

Complex overlap(Register& pure, Register& density) {
    const PureOperand operand(pure, density);
    return summedOverRanks(density, density.ordered().kernels().overlapWithPure(operand.data()));
}

/// The amplitudes of `other` that match this rank's share of `own`, which is distributed if either is.
const void* matching(Register& other, const Register& own) {
    return addressOf(settled(other), own.firstIndex() - other.firstIndex());
}

Complex braket(Register& own, Register& other) {
    Store& store = own.ordered();
    return summedOverRanks(own, store.kernels().innerProduct(matching(other, own)));
}

bool isOnlySecondDistributed(const Register& a, const Register& b) { return b.isDistributed() && !a.isDistributed(); }

}  // namespace

Complex innerProduct(Register& a, Register& b) {
    if (a.isDensityMatrix() != b.isDensityMatrix())
        return b.isDensityMatrix() ? overlap(a, b) : std::conj(overlap(b, a));
    requireOnePrecision(a, b);
    return isOnlySecondDistributed(a, b) ? std::conj(braket(b, a)) : braket(a, b);
}

Real squaredDistance(Register& a, Register& b) {
    requireOnePrecision(a, b);
    Register& own = isOnlySecondDistributed(a, b) ? b : a;
    Register& other = &own == &a ? b : a;
    Store& store = own.ordered();
    return summedOverRanks(own, store.kernels().squaredDistance(matching(other, own))).real();
}

}  // namespace quest::state
